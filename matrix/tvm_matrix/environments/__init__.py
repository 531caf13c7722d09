"""Where a build comes from, and what it runs in."""
