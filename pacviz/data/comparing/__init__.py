"""Reading the real rows and several models' rows for `certify` and `compare`, with the same columns."""
