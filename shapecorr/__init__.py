"""Dense correspondence between 3D shapes."""
