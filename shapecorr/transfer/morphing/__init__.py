"""Carry morph targets to another mesh, so that its eyes still shut and its lips still part."""
