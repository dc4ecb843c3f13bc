"""The network that matches any two shapes, with no class and no reference."""
