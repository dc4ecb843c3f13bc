"""Two-legged characters of any proportions and dress, all with twins on one human template."""
