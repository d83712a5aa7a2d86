"""Proofs as chains of inequalities, with the value of each step on a stored run."""
