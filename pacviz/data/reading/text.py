"""Converting a text file to UTF-8, from the encoding that the user names or that chardet guesses."""

import codecs
import io
import re
from collections.abc import Iterable
from functools import lru_cache

from pacviz.util.errors import InputError

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # chardet's names for text with a byte-order mark.
_UNMARKED = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_CODE_PAGES = ("cp1250", "cp1251", "cp1252", "cp1253", "cp932", "gb18030", "cp949")
_CANDIDATES = (*_MARKED, *_UNMARKED, *_CODE_PAGES)
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")
# €, £, ¥ and the hard space, outside a word. Taken for letters, they would turn a column of prices into text.
_CURRENCY = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x80\xa0\xa3\xa5]+(?![A-Za-z\x80-\xff])")
_SAMPLE_BYTES = 200_000  # chardet examines no more.
_BLOCK_BYTES = 2**20


def misread_as(text: str, others: Iterable[str]) -> str | None:
    """Return the one text among `others` that has the same bytes as `text` in another code page, or None.

    This matches names across two files after a wrong guess at one file's encoding.
    """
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
    """Convert a text file to UTF-8, and return it with a note if its encoding was guessed.

    Every line of the result ends in a plain newline, and there is no byte-order mark.
    """
    if encoding is None:
        content, notes = _convert_from_guess(content)
    else:
        content, notes = _convert_from(content, encoding), ()
    content = content.rstrip(b"\x1a\0")
    _refuse_other_formats(content[:65536])
    if not content or content.isspace():
        raise InputError("the file is empty")
    return content if content.endswith(b"\n") else content + b"\n", notes


def _refuse_other_formats(start: bytes) -> None:
    if 200 * len(re.findall(rb"[\0-\x08]", start)) > len(start):
        raise InputError("this is a binary file, not a table; save it as CSV")
    if re.match(rb'\s*(\{\s*"|\[\s*[\[{]|\[.*\],?\s*\n\[.*[\d"] *,|<[?!]|<html|<table)', start):
        raise InputError("this is JSON, JSON lines, XML or HTML, not a table; save it as CSV")


def _convert_from(content: bytes, encoding: str) -> bytes:
    try:
        if codecs.lookup(encoding).name in _NOT_FOR_FILES:
            raise LookupError
        return _recode(content, encoding, "strict")
    except UnicodeError:
        line = 1 + content.decode(encoding, "replace").partition("\ufffd")[0].count("\n")
        raise InputError(f"line {line} is not text in {encoding!r}; check --encoding") from None
    except (LookupError, ValueError):
        raise InputError(f"--encoding takes a name such as utf-8 or cp1250, not {encoding!r}") from None


def _convert_from_guess(content: bytes) -> tuple[bytes, tuple[str, ...]]:
    if _is_ascii_text(content):
        return _recode(content, "ascii", "strict") if b"\r" in content else content, ()
    import chardet

    guess = chardet.detect(
        _lines_with_letters_outside_ascii(content),
        include_encodings=_CANDIDATES,
        compat_names=False,
        empty_input_encoding="cp1252",
    )
    encoding = guess["encoding"] or "utf-8"  # chardet names none for a binary file, which is refused later.
    text = _recode(content, encoding, "replace")
    if encoding in _MARKED or (encoding == "utf-8" and "\ufffd".encode() not in text):
        return text, ()
    note = f"The encoding {encoding} is a guess; if letters look wrong, give the right one with --encoding."
    return text, (note,)


def _lines_with_letters_outside_ascii(content: bytes) -> bytes:
    """Return the first lines that are not plain ASCII, since only such lines reveal the encoding."""

    def is_telling(text: bytes) -> bool:
        return not (_is_ascii_text(text) or _is_ascii_text(_CURRENCY.sub(b"", text)))

    file, sample = io.BytesIO(content), b""
    while len(sample) < _SAMPLE_BYTES and (block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES)):
        if is_telling(block):
            sample += b"".join(line for line in block.splitlines(keepends=True) if is_telling(line))
    return sample


def _is_ascii_text(content: bytes) -> bool:
    """Tell whether all bytes are ASCII and none is zero. Zero bytes suggest UTF-16 or UTF-32."""
    return content.isascii() and b"\0" not in content


def _recode(content: bytes, encoding: str, errors: str) -> bytes:
    """Convert to UTF-8 piece by piece, since a whole Python string can take four times the memory."""
    source, text = io.TextIOWrapper(io.BytesIO(content), encoding, errors), io.BytesIO()
    while piece := source.read(_BLOCK_BYTES):
        text.write(piece.replace("\ufeff", "").encode())
    return text.getvalue()
