"""What `try` and `bisect` say and write."""
