"""Refiners from the literature that move no surface, and work on the matches alone."""
