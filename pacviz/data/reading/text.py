"""From a text file's bytes to UTF-8, in the encoding that the user names or that chardet guesses."""

import codecs
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import filterfalse, islice

from pacviz.util.errors import InputError

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # chardet's names for text with a byte-order mark.
_UNMARKED = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_CODE_PAGES = ("cp1250", "cp1251", "cp1252", "cp1253", "cp932", "gb18030", "cp949")
_CANDIDATES = (*_MARKED, *_UNMARKED, *_CODE_PAGES)
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")
_WIDE = re.compile(rb"\0[^\0]\0")  # A digit or a letter, as in UTF-16 and UTF-32.
_LETTER = rb"[\x81-\x90\x9a-\x9f\xa1\xa3\xa5\xaf\xb3\xb9\xbf-\xff]"  # No quote, dash or sign.
_TELLING = re.compile(rb"[\x80-\xff]{4}|(%s)(?!\1)%s" % (_LETTER, _LETTER))  # More than `créé` has.


def misread_as(text: str, others: Iterable[str]) -> str | None:
    """The one of `others` that has the bytes of `text` in another code page, as after a wrong guess."""
    if text.isascii():
        return None
    own = _in_code_pages(text)
    found = [other for other in others if not other.isascii() and own & _in_code_pages(other)]
    return found[0] if len(found) == 1 else None


@lru_cache(maxsize=4096)
def _in_code_pages(text: str) -> frozenset[bytes]:
    encoded = ((text.encode(page, "replace"), page) for page in _CODE_PAGES)
    return frozenset(content for content, page in encoded if content.decode(page) == text)


def to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text, with a plain newline after each line and no byte-order mark; and a note on any guess."""
    content, notes = _guess(content) if encoding is None else (_convert(content, encoding), ())
    content = content.rstrip(b"\x1a\0")
    if 200 * len(re.findall(rb"[\0-\x08]", start := content[:65536])) > len(start):
        raise InputError("this is a binary file, not a table; save it as CSV")
    if re.match(rb'\s*(\{\s*"|\[\s*[\[{]|\[.*\],?\s*\n\[.*[\d"] *,|<[?!]|<html|<table)', start):
        raise InputError("this is JSON, JSON lines, XML or HTML, not a table; save it as CSV")
    if not content or content.isspace():
        raise InputError("the file is empty")
    return content if content.endswith(b"\n") else content + b"\n", notes


def _recode(content: bytes, encoding: str, errors: str = "strict") -> bytes:
    """In pieces, since a Python string can take four times the room."""
    source, text = io.TextIOWrapper(io.BytesIO(content), encoding, errors), io.BytesIO()
    text.writelines(piece.replace("\ufeff", "").encode() for piece in iter(lambda: source.read(2**20), ""))
    return text.getvalue()


def _convert(content: bytes, encoding: str) -> bytes:
    try:
        if codecs.lookup(encoding).name in _NOT_FOR_FILES:
            raise LookupError
        return _recode(content, encoding)
    except UnicodeError:
        line = 1 + content.decode(encoding, "replace").partition("\ufffd")[0].count("\n")
        raise InputError(f"line {line} is not text in {encoding!r}; check --encoding") from None
    except (LookupError, ValueError):
        raise InputError(f"--encoding takes a name such as utf-8 or cp1250, not {encoding!r}") from None


def _guess(content: bytes) -> tuple[bytes, tuple[str, ...]]:
    sample = content[:4096]
    if not _WIDE.search(sample):
        with suppress(UnicodeDecodeError):
            return content if content.isascii() and b"\r" not in content else _recode(content, "utf-8"), ()
        # Digits, lone accents, € and hard spaces mislead chardet, so it sees only words with more to go on.
        lines = (line[:65536] for line in islice(filterfalse(bytes.isascii, io.BytesIO(content)), 200))
        words = dict.fromkeys(re.split(rb"[\s,;]", b"\n".join(lines)))
        sample = b"".join(word + b" " for word in words if re.search(rb"[\x81-\x9f\xa1-\xff]{2}", word))
        sample = sample if _TELLING.search(sample) else b""
    import chardet

    found = chardet.detect(
        sample, include_encodings=_CANDIDATES, empty_input_encoding=None, compat_names=False
    )
    encoding = found["encoding"] or "cp1252"
    note = f"The encoding {encoding} is a guess; if letters look wrong, give the right one with --encoding."
    return _recode(content, encoding, "replace"), () if encoding in _MARKED else (note,)
