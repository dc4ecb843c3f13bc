"""Deform a template onto a scan. Lengths are shares of the template's sqrt(area)."""
