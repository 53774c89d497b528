"""Several objectives, targets, and many limits."""
