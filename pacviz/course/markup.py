"""Tooltips and no-break spaces for pacviz's own texts, in the app and on the static site."""

import html
import re
from functools import cache, lru_cache

from pacviz.bounds.glossary import MEANINGS, SYMBOL, WORD, symbols_in

# The parts of Markdown that are left alone: formulas, code and the addresses of links.
_NOT_PROSE = re.compile(r"(\$\$.*?\$\$|\$[^$]*\$|`[^`]*`|\]\([^)]*\))", re.DOTALL)
_SYMBOL_OR_WORD = re.compile(f"{SYMBOL.pattern}|{WORD.pattern}")
_BREAK = re.compile(" (?=[=−] )|(?<= [=−]) |(?<=≈) ")


def unbroken(text: str) -> str:
    """Insert no-break spaces, so that no line ends inside `n = 100`, `1 − δ` or `≈ 2`."""
    parts = _NOT_PROSE.split(text)
    return "".join(part if at % 2 else _BREAK.sub("\u00a0", part) for at, part in enumerate(parts))


@lru_cache(maxsize=1024)  # Labels repeat in each of the thousands of outcomes on the static site.
def with_tooltips(markdown: str) -> str:
    """Add a tooltip to each symbol, and to the first use of each technical word outside a link.

    The Tab key stops only at the first use of each symbol. Nothing is escaped, so never pass a user's text.
    """
    seen: set[str] = set()

    def explain(match: re.Match[str]) -> str:
        symbol, word = match.groups()
        is_in_a_link = match.string.rfind("[", 0, match.start()) > match.string.rfind("]", 0, match.start())
        if word and (word in seen or is_in_a_link):
            return match[0]
        first = (symbol or word) not in seen
        seen.add(symbol or word)
        return _explained(match[0], MEANINGS[symbol or word], focusable=first)

    parts = _NOT_PROSE.split(markdown)
    return "".join(part if at % 2 else _SYMBOL_OR_WORD.sub(explain, part) for at, part in enumerate(parts))


def text_style(colour: str) -> str:
    """Return the CSS for text in a term's colour. Mixed with the page's ink, it is legible in both themes."""
    return f"color: color-mix(in srgb, {colour} 60%, currentColor)"


def symbols_html(*latex: str) -> str:
    """Return a line of HTML that lists the symbols of these formulas, each with its tooltip."""
    listed = " ".join(_explained(symbol, MEANINGS[symbol]) for symbol in symbols_in(" ".join(latex)))
    return f'<div class="pv-symbols">Symbols: {listed}</div>'


@cache
def _explained(shown: str, meaning: str, focusable: bool = True) -> str:
    shown, meaning = (html.escape(text).replace("*", "&#42;") for text in (shown, meaning))
    return f'<abbr class="pv-symbol" tabindex="{0 if focusable else -1}" data-tip="{meaning}">{shown}</abbr>'
