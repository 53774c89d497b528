"""Sample efficiency."""
