"""The core's models, kept in step with the record."""
