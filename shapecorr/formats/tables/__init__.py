"""Rows and columns, as people and spreadsheets save them."""
