"""Correspondence networks, the features they read, and the model file."""
