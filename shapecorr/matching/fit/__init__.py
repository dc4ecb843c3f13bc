"""Fit a rough map on the samples: assign points, deform the source towards them, and repeat."""
