"""Putting a map to work: arrays in, arrays out."""
