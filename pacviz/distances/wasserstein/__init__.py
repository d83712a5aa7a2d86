"""The distance between real rows and any generator's points, from the samples alone (docs/mathematics.md).

It takes arrays, and knows no model and no run. Every row is projected onto the domain, and none is dropped.
"""
