"""Seeded synthetic people, each vertex labelled with a vertex of one reference body.

Lengths are in metres; y is up, z is forward and x is the body's left.
"""
