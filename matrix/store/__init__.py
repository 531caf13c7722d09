"""Keeps observations: the cache, results folders and merging."""
