"""The Princeton protocol: geodesic error against ground truth."""
