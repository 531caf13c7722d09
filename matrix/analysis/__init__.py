"""Compares, gates, bisects and reduces."""
