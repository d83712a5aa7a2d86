"""One spelling for each word, truth value, date and time, however a program has written it."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_DAY = r"\d{4}-\d\d-\d\d|-?\d+ days"
_CLOCK = rf"(?:(?:{_DAY}) )?\d\d:\d\d:\d\d"
_ZONE = r"[-+]\d\d:\d\d"
# (pattern, replacement), in this order. The result is ISO 8601 with a space, and without needless zeros.
_TIME_RESPELLINGS = (
    (rf"^({_DAY})(?:T| \+)(\d\d)", r"\1 \2"),
    (rf"^({_CLOCK}(?:\.\d+)?)Z$", r"\1+00:00"),
    (rf"^({_CLOCK}(?:\.\d+)?[-+]\d\d)(\d\d)$", r"\1:\2"),
    (rf"^({_CLOCK})(?:(\.\d*[1-9])0*|\.0+)({_ZONE})?$", r"\1\2\3"),
    (rf"^({_DAY}) 00:00(?::00)?$", r"\1"),
)


def usual_spelling(words: pa.StringArray) -> pa.StringArray:
    """Convert words to Unicode NFC, truth values to `true` or `false`, and dates to `2024-01-31 09:30:00`."""
    distinct = words.dictionary_encode()
    words = pc.replace_substring_regex(distinct.dictionary, r"\r\n?", "\n")
    if (accented := ~np.asarray(pc.string_is_ascii(words))).any():
        # Arrow's utf8_normalize leaves an accent apart from its letter.
        composed = [unicodedata.normalize("NFC", word) for word in words.filter(accented).to_pylist()]
        words = pc.replace_with_mask(words, accented, pa.array(composed))
    lower = pc.ascii_lower(words)
    words = pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, words)
    if pc.any(pc.match_substring(words, ":")).as_py():
        for pattern, replacement in _TIME_RESPELLINGS:
            words = pc.replace_substring_regex(words, pattern, replacement)
    return words.take(distinct.indices)


def spell_durations(durations: pa.ChunkedArray) -> pa.ChunkedArray:
    """Spell durations as pandas does, such as `2 days 09:30:00`.

    A plain count of seconds would be mistaken for a column of measurements.
    """
    ticks, unit = durations.cast(pa.int64()), durations.type.unit
    days, rest = np.divmod(ticks.fill_null(0).to_numpy(), np.timedelta64(1, "D") // np.timedelta64(1, unit))
    clock = pa.array(rest).cast(pa.timestamp(unit)).cast(pa.time64("ns")).cast(pa.string())
    text = pc.binary_join_element_wise(pa.array(days).cast(pa.string()), clock, " days ")
    return pc.if_else(ticks.is_valid(), text, None)
