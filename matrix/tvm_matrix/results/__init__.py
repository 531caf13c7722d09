"""Whole sets of results: opens, overlays, merges and archives them."""
