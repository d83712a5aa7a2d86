"""Helpers that put names and lists into messages, and the type of a JSON object."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def printable(text: str) -> str:
    """Replace control characters and undecodable bytes, which a file's name may hold, with `?`."""
    return "".join(character if character.isprintable() else "?" for character in text)


def joined(words: Iterable[str], most: int = 8) -> str:
    """Join words as "a, b and c". Words after the first `most` are counted, as in "and 3 more"."""
    words = list(words)
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[str], most: int = 8) -> str:
    """Join names in quotes, as "'a', 'b' and 'c'"."""
    return joined(map(repr, names), most)
