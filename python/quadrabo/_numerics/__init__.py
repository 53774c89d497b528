"""Kernels, features and posteriors: the numerical layer."""
