"""Saves what `render` draws."""
