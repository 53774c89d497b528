"""What an earlier campaign, a related system or a simulator is worth as a prior."""
