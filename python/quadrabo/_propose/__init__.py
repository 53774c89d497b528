"""From the models to the next legal settings."""
