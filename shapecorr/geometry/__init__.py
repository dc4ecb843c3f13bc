"""Cleaning, geodesics, polar coordinates and descriptors, over plain arrays."""
