"""Benchmarks, run with `nox -s bench -- NAME`."""
