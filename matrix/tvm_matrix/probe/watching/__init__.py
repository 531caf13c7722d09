"""Runs the script of a bug report, and notes what it hands to TVM, checks and catches."""
