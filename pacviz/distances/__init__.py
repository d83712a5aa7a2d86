"""Distances between real and generated rows, measured from the samples alone."""
