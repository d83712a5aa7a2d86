"""The calculator, which applies each theorem to numbers that a user types.

It also finds a bound's best λ, and its curves against λ and against n.
"""
