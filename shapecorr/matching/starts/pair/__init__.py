"""The start from the pair network, for any two shapes and any overlap."""
