"""Numbers as people type them, and as the app prints them: 1e4, 10,000, 28,912.2 and −3."""

import re
from contextlib import suppress

from pacviz.util.errors import InputError

# A number with commas between its thousands. A match never starts inside decimals or an exponent.
GROUPED = re.compile(r"(?<![\d.eE])(?<![eE][-+−])[1-9]\d{0,2}(?:,\d{3}(?!\d))+(?:\.\d*)?")


def ungrouped(text: str) -> str:
    """Remove the commas between thousands, and replace the sign − with a hyphen. Other commas stay."""
    return GROUPED.sub(lambda number: number[0].replace(",", ""), text).replace("−", "-")


def plain_number(text: str, name: str, whole: bool = False) -> str:
    """Rewrite a typed number or expression, such as 10,000, so that Python can read it.

    `name` is the setting's name, for the error that a misplaced comma raises. With `whole`, 1e4 becomes
    10000. Text that is not a number is returned for the caller to refuse.
    """
    plain = ungrouped(text)
    if re.search(r",\d", plain):
        raise misplaced_comma(text, name, whole)
    if whole and "e" in plain.lower():
        with suppress(ValueError):
            if (number := float(plain)).is_integer():
                return str(int(number))
    return plain


def misplaced_comma(text: str, name: str, whole: bool = False) -> InputError:
    """Return the error for a number with a comma that does not separate thousands."""
    wanted = "a whole number, with" if whole else "written with a point for decimals, as in 0.5, and"
    return InputError(f"{name} must be {wanted} commas only between thousands, not {text.strip()!r}.")
