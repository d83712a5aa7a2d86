"""Datasets, their domains and splits, and reading users' files."""
