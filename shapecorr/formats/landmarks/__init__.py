"""Landmark files. Each that is read can write other positions in its own conventions."""
