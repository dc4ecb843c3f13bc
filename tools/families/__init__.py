"""Seeded families of shapes that correspond, to train a matcher that knows no class.

On a template y is up, z is forward and x is its left. Angles are in degrees.
"""
