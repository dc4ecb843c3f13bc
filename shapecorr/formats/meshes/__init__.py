"""Mesh files, a class for each format. Vertices and faces keep the file's own order."""
