"""The catalog says which TVM builds exist, and holds their locks."""
