"""Certifying a user's own torch modules."""
