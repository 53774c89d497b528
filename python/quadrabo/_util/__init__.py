"""Small helpers that know nothing of optimisation."""
