"""Finds, validates and freezes cases, and computes the oracle's outputs."""
