"""The theorems, their assumptions, and the penalty for choosing λ after seeing results. NumPy only."""
