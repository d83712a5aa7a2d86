"""Models that train step by step and measure themselves. They know nothing of files or screens."""
