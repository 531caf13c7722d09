"""The Docker backend makes an image for each build, and a sealed container for each probe."""
