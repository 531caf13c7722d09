"""This package finds what changed between two sets of results, and holds a run to its baseline."""
