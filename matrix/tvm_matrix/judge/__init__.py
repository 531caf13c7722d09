"""This package turns observations into verdicts, with pure functions."""
