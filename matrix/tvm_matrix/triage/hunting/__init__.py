"""`hunt` runs random graphs on the newest builds, and makes a finding of each cause that is not known yet."""
