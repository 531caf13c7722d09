"""This package finds the cases of each suite, and has those made that a run asks for."""
