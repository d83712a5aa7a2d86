"""Which columns a page can offer for measuring, before anything is measured."""

from contextlib import suppress
from typing import Any

from pacviz.data.options import Preparation
from pacviz.data.reference import read_real
from pacviz.util.errors import InputError


def measurable_columns(real: Any, fit: Any, options: Preparation) -> dict[str, bool]:
    """Return {column of the real rows: whether it is measured by default}, for those that can be measured.

    No fault that leaving out a column could mend is raised here: a likely code, an infinity, or a column
    that the fit rows lack.
    """
    lenient = options.model_copy(update={"missing": (*(options.missing or ()), "inf", "-inf", "none")})
    rows = None
    if fit is not None:
        with suppress(InputError):
            rows = read_real(real, fit, lenient)
    rows = rows or read_real(real, None, lenient)
    outline, usual = rows.reader.outline, {field.name for field in rows.fields}
    on_request = outline.unmeasured.keys() - outline.kinds.keys()  # Such as an identifier that is a number.

    def is_label(name: str) -> bool:
        return name in outline.unmeasured and name not in outline.kinds

    return {name: name in usual for name in outline.names if name in usual or name in on_request}
