"""Colours and images, and the files that a mesh names, in terms that every format shares."""
