"""Messages about a user's data, reworded for pages, which have controls in place of command-line flags."""

import re

from pacviz.data.screening import with_remedies

INDEPENDENT = "The rows are independent draws"  # The label of the tick that stands for `--independent`.

_REMEDIES = {"exclude": "remove {} from Columns", "missing": "enter {} under Missing-value codes"}
_WORDS = {
    "give the decimal mark with --decimal . or --decimal ,": "choose Point or Comma under Decimal mark",
    "pass --decimal ,": "set Decimal mark to Comma",
    "pass --separator": "set Separator to",
    "pass --header": "set Header line to",
    "pass --independent": f"tick “{INDEPENDENT}”",
    "use --columns or --exclude": "remove them under Columns",
    "with --exclude": "under Columns",
    "with --missing": "under Missing-value codes",
    "with --domain": "under Domain",
    "with --encoding": "under Encoding",
    "if --columns names it": "if you add it under Columns",
    "--exclude leaves": "Your choice under Columns leaves",
    "--columns": "Columns",
    "--exclude": "Columns",
    "--missing": "Missing-value codes",
    "--domain": "Domain",
    "--sheet": "Sheet",
    "--header": "Header line",
    "--separator": "Separator",
    "--decimal": "Decimal mark",
    "--encoding": "Encoding",
}
# A flag that follows a quote or a letter is part of a column's name, and is left alone.
_FLAG = re.compile(rf"(?<![\w'\"-])(?:{'|'.join(map(re.escape, _WORDS))})")


def in_the_pages_words(message: str) -> str:
    """Replace the flags in a message by the names of the controls on the Data page and the Certify page."""
    message = with_remedies(message, lambda name, value: _REMEDIES[name].format(value))
    return _FLAG.sub(lambda flag: _WORDS[flag[0]], message)


def pointing_to_the_data_page(message: str) -> str:
    """Replace the flags in a message by the names of controls, and add that these are on the Data page."""
    reworded = in_the_pages_words(message)
    return message if reworded == message else f"{reworded.removesuffix('.')} (on the Data page)."
