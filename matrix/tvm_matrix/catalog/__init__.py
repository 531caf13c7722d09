"""Which TVM builds exist, and their locks."""
