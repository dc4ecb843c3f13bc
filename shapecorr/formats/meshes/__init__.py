"""Vertices and faces, in the file's own order."""
