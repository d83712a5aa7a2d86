"""The limits on the size of a table. Each format's reader checks them before it allocates memory."""

import math

from pacviz.util.errors import InputError

MOST_MEGABYTES = 500
MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 100_000_000


def check_bytes(size: int, most_megabytes: int, state: str = "") -> None:
    """Refuse a file of `size` bytes if it is over the limit.

    `state` follows the size in the message, as in " unpacked".
    """
    if size > most_megabytes * 10**6:
        megabytes = math.ceil(size / 1e5) / 10  # Rounded up, so that it never reads as the limit itself.
        raise InputError(f"the data takes {megabytes:,.1f} MB{state}; the limit is {most_megabytes:,} MB")


def check_shape(rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    """Refuse a table that has too many rows, columns or cells."""
    limits = {"rows": MOST_ROWS, "columns": MOST_COLUMNS, "cells": most_cells}
    for (what, most), count in zip(limits.items(), (rows, columns, rows * columns), strict=True):
        if count > most:
            raise InputError(f"the table has {count:,} {what}; the limit is {most:,}")
