"""Whether what recommend() says can be trusted."""
