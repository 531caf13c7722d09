"""Answers questions about one model or script: where it fails, since when, and how small it can get."""
