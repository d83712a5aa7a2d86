"""Comparing several generators on the same real rows."""
