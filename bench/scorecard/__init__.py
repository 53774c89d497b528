"""Every family of problems on paired seeds, to tell whether one build is worse than another."""
