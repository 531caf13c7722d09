"""This package searches by running cases: for the node, the release, the commit or a way round."""
