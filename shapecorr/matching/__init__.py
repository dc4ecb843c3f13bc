"""A correspondence is a rough start, then a refinement, then a verdict."""
