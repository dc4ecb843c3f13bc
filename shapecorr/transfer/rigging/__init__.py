"""Carry a skeleton, its weights, morph targets and animations to another body."""
