"""The Docker backend: an image for each build, and a sealed container for each probe."""
