"""Proving a Lipschitz constant for any torch computation (docs/mathematics.md has the reasons).

`recording.py` lists the operations that the computation performs. `proof.py` goes through that list, and
applies each operation's rule, from `rules.py`, to the `Bounds` of `bounds.py`.
"""
