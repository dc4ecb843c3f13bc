"""A collection brought into correspondence through its mean shape, and what follows from it."""
