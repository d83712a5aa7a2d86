"""Lipschitz networks, and networks with Gaussian weights."""
