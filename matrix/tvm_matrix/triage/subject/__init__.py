"""What the user brought: a model or a script, its inputs, and what the oracle says of it."""
