"""The way in: from a shape as it was given to one connected, outward surface."""
