"""Searches by running the subject, or parts of it: for the node, the release, the commit or a way round."""
