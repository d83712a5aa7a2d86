"""Tooltips and no-break spaces for pacviz's own texts, in the app and on the static site."""

import html
import re
from functools import cache, lru_cache

from pacviz.bounds.glossary import GLOSSARY, SYMBOL, symbols_in

# The parts of Markdown that are left alone: formulas, code and the addresses of links.
_NOT_PROSE = re.compile(r"(\$\$.*?\$\$|\$[^$]*\$|`[^`]*`|\]\([^)]*\))", re.DOTALL)
_BREAK = re.compile(" (?=[=−] )|(?<= [=−]) |(?<=≈) ")


def unbroken(text: str) -> str:
    """Insert no-break spaces, so that no line ends inside `n = 100`, `1 − δ` or `≈ 2`."""
    parts = _NOT_PROSE.split(text)
    return "".join(part if at % 2 else _BREAK.sub("\u00a0", part) for at, part in enumerate(parts))


@lru_cache(maxsize=1024)  # Labels repeat in each of the thousands of outcomes on the static site.
def with_tooltips(markdown: str) -> str:
    """Add a tooltip to each symbol in the glossary. Nothing is escaped, so never pass a user's text.

    The Tab key stops only at the first use of each symbol.
    """
    seen: set[str] = set()

    def explain(match: re.Match[str]) -> str:
        first = match[0] not in seen
        seen.add(match[0])
        return _explained(match[0], focusable=first)

    parts = _NOT_PROSE.split(markdown)
    return "".join(part if index % 2 else SYMBOL.sub(explain, part) for index, part in enumerate(parts))


def text_style(colour: str) -> str:
    """Return the CSS for text in a term's colour. Mixed with the page's ink, it is legible in both themes."""
    return f"color: color-mix(in srgb, {colour} 60%, currentColor)"


def symbols_html(*latex: str) -> str:
    """Return a line of HTML that lists the symbols of these formulas, each with its tooltip."""
    return f'<div class="pv-symbols">Symbols: {" ".join(map(_explained, symbols_in(" ".join(latex))))}</div>'


@cache
def _explained(symbol: str, focusable: bool = True) -> str:
    shown, meaning = (html.escape(text).replace("*", "&#42;") for text in (symbol, GLOSSARY[symbol]))
    return f'<abbr class="pv-symbol" tabindex="{0 if focusable else -1}" data-tip="{meaning}">{shown}</abbr>'
