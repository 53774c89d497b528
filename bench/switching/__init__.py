"""Movement costs."""
