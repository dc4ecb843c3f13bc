"""Faces: find one on any mesh, tell its parts apart, and map it to another."""
