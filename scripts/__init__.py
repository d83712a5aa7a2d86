"""Tools for working on pacviz. None is installed with it."""
