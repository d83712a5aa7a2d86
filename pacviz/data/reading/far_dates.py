"""Dates and durations of a billion days or more in a workbook, on which calamine overflows or panics."""

import io
import re
from xml.etree.ElementTree import fromstring
from zipfile import ZIP_DEFLATED, ZipFile

_BUILT_IN_TIME_FORMATS = {str(number) for number in (*range(14, 23), 45, 46, 47)}
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
_FAR = rb"-?(?:\d{10,}(?:\.\d*)?|[\d.]+[eE]\+?0*(?:9|[1-9]\d+))"


def far_date_pattern(archive: ZipFile) -> re.Pattern[bytes] | None:
    """The pattern of such a cell in a sheet's XML, or None if the workbook has no format for times."""
    if "xl/styles.xml" not in archive.namelist():
        return None
    styles = fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_TIME_FORMATS | {
        tag.get("numFmtId")
        for tag in styles.iterfind("{*}numFmts/*")
        if re.search("(?i)[dmyhs]", _LITERAL_TEXT.sub("", tag.get("formatCode", "")))
    }
    places = [at for at, tag in enumerate(styles.iterfind("{*}cellXfs/*")) if tag.get("numFmtId") in formats]
    if not places:
        return None
    cell = rb' s="(?:%s)"(?: t="n")?>(?:<f\b[^<]*(?:</f>)?)?<v>(%s)</v>'
    return re.compile(cell % (b"|".join(b"%d" % at for at in places), _FAR))


def with_far_dates_as_text(archive: ZipFile, pattern: re.Pattern[bytes]) -> bytes:
    """A copy of the workbook in which such a cell is a text, like "1700000000 days"."""
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, pattern.sub(rb' t="str"><v>\1 days</v>', archive.read(name)))
    return file.getvalue()
