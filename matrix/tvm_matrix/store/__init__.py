"""Keeps observations: the cache, and the files of a results folder."""
