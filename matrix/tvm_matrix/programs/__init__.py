"""This package has a module for each kind of program, and their table in `kinds.py`."""
