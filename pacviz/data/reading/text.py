"""From bytes in an unknown encoding to text."""

import codecs
import re

from charset_normalizer import from_bytes

from pacviz.errors import InputError

_BINARY = {
    b"PK\x03\x04": "a spreadsheet or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"\x93NUMPY": "a NumPy array",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF document",
}
# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def decode(content: bytes) -> str:
    """The text, with plain newlines and no byte-order mark."""
    for magic, kind in _BINARY.items():
        if content.startswith(magic):
            raise InputError(f"this is {kind}, not a text table; save it as CSV")
    text = content.decode(_encoding(content), errors="replace").replace("\ufeff", "").rstrip("\x1a")
    if re.search("[\x00-\x08]", text):
        raise InputError("this is a binary file, not a text table; save it as CSV")
    if re.match(r'\s*(\{\s*"|\[\s*[\[{]|<[?!]|<html|<table)', text):
        raise InputError("this is JSON, XML or HTML, not a text table; save it as CSV")
    if not text.strip():
        raise InputError("the file is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(content: bytes) -> str:
    for encoding, marks in _MARKS.items():
        if content.startswith(marks):
            return encoding
    for encoding, high_bytes in (("utf-16-le", content[1:4096:2]), ("utf-16-be", content[:4096:2])):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return encoding
    try:
        content.decode()
    except UnicodeDecodeError:
        # Detectors misjudge a few accents among digits, so ask one only about whole non-Latin words.
        if re.search(rb"[\x80-\xff]{4}", content):
            words = [line for line in content.splitlines() if not line.isascii()]
            scripts = ["cp1251", "cp1253", "cp932", "gb18030", "cp949"]
            if best := from_bytes(b"\n".join(words[:200]), cp_isolation=scripts).best():
                return best.encoding
        return "cp1252"
    return "utf-8"
