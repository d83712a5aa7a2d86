"""Records in, plain data for Plotly out. Dictionaries are far cheaper to build than its figure objects."""
