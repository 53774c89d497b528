"""Real systems whose settings others have measured, as problems with a list of candidates."""
