"""A setting's values as they are typed. A comma separates two values, or the thousands of one."""

import re
from collections.abc import Mapping, Sequence

from pacviz.models.catalogue import Settings
from pacviz.util.fields import called, number_kind
from pacviz.util.numbers import GROUPED, misplaced_comma

# 0,5 or 1,05. Neither is a list: no setting with decimals may be 0, and no value is written as 05.
_DECIMAL_COMMA = re.compile(r"(?<![\d.eE])(?<![eE][-+−])(?:0,\d+|\d+,0\d+)(?![\d.])")
_MOST_GROUPS = 5  # With more, it is too large for any setting, and so plainly a list.


def split_values(kind: type[Settings], name: str, text: str) -> tuple[str, ...]:
    """100,200 is two values. 10,000 is one, since no value starts as 000 does; it loses its comma."""
    text = GROUPED.sub(lambda found: found[0].replace(",", "") if _is_one(found[0]) else found[0], text)
    if (name == "lam" or number_kind(kind, name) is float) and (found := _DECIMAL_COMMA.search(text)):
        raise misplaced_comma(found[0], called(kind, name))
    return tuple(filter(None, map(str.strip, text.split(","))))


def join_values(values: Sequence[str]) -> str:
    """A text that can only be read as these values."""
    return (", " if GROUPED.search(",".join(values)) else ",").join(values)


def readings(kind: type[Settings], texts: Mapping[str, str]) -> list[str]:
    """For each text that could be one number or several: how it is read, and how to write the other."""
    lines = []
    for name, text in texts.items():
        for typed in GROUPED.findall(text):
            start, groups = f"{called(kind, name)}: {typed} is read as", typed.split(",")
            if len(groups) > _MOST_GROUPS:
                continue
            if not _is_one(typed):
                listed = f"{', '.join(groups[:-1])} and {groups[-1]}"
                lines.append(f"{start} {len(groups)} values, {listed}. For one, write {''.join(groups)}.")
            elif not all(group.startswith("0") for group in groups[1:]):
                several = re.sub(r",(?!0)", " ", typed).replace(",", "").replace(" ", ", ")
                lines.append(f"{start} one value. For several, put a space between them: {several}.")
    return lines


def _is_one(grouped: str) -> bool:
    return ",0" in grouped
