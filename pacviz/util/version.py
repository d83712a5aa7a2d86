"""The version of pacviz. The build reads it from this file."""

__version__ = "0.3.0"
