"""This package turns the files that the user brought into cases."""
