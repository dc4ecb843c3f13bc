"""Ways from a rough map to a fine one."""
