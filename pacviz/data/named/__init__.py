"""The built-in datasets: their list, their kinds, and their downloads."""
