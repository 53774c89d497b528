"""The trials, and the checks on what is told."""
