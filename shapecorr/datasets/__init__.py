"""Collections with ground truth, their splits, and the feature cache."""
