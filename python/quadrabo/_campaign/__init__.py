"""The optimiser and whole runs, which put the layers above together."""
