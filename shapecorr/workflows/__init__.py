"""The function behind each command: files in, files and reports out."""
