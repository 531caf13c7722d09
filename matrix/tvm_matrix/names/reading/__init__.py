"""This package makes an inventory from TVM's source, without running it."""
