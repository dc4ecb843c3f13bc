"""Statistics of shapes whose points correspond."""
