"""The tables and pictures of docs/graphs.md."""
