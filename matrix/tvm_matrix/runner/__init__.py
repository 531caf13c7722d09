"""Plans, shards and supervises cells."""
