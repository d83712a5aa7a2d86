"""Records in, plain data for Plotly out. Plain dictionaries are a hundred times cheaper than figure objects."""
