"""The data sets of the graph experiments, and a user's own graph."""
