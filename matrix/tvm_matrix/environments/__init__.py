"""Installs a build and starts a Python in it, locally or in a container."""
