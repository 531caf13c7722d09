"""Makes a record from TVM's source, for a release that cannot be imported. Nothing of it is run."""
