"""Mutný and Krause's experiments."""
