"""Makes an inventory from TVM's source, for a release that cannot be imported. None of it is run."""
