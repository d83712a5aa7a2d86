"""Small helpers that every layer may use: errors, text, numbers, tables, paths and random streams."""
