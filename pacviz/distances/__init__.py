"""Distances between real and generated rows, measured from the samples alone.

`distance.py` says what a `Distance` is, and `catalogue.py` lists them. `evidence.py` turns measurements into
the evidence from which bounds are computed. `comparing/` measures several generators on the same real rows.
"""
