"""The Learn and Proofs pages."""
