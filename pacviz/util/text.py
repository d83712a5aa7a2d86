"""Text: JSON documents, and what users supplied."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def printable(text: str) -> str:
    """With `?` for control characters and for bytes that are not text, which a file's name may hold."""
    return "".join(character if character.isprintable() else "?" for character in text)


def joined(words: Iterable[str], most: int = 8) -> str:
    """Such as "a, b and c". Words beyond the first `most` are only counted."""
    words = list(words)
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[str], most: int = 8) -> str:
    """Such as "'a', 'b' and 'c'"."""
    return joined(map(repr, names), most)
