"""The one pool of workers of this server."""

from functools import cache

from pacviz.runs.pool import Pool
from pacviz.runs.store import Store


@cache
def workers() -> Pool:
    return Pool(Store())
