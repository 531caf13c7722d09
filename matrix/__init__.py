"""Measures what works on which Apache TVM release."""
