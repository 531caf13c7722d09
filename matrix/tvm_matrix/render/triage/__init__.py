"""This package has the sentences and tables of `try`, `bisect` and `reduce`."""
