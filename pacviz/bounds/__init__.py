"""The theorems, what they assume, and the price of looking. NumPy only."""
