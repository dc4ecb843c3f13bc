"""Ways to a rough map. Each is cheap, and right on some kinds of shape."""
