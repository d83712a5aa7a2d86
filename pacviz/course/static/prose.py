"""Markdown and LaTeX as HTML and MathML, for the static site. In the app, Streamlit converts them."""

import re
from functools import lru_cache

from latex2mathml.converter import convert
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt().enable("table")
_BADGE = re.compile(r":(\w+)-badge\[(.*?)\]")
_FORMULA_OR_DECIMAL = re.compile(r"\$([^$]+)\$|\d+\.\d+")
_SLOT = "\ue000"  # A private-use character, which holds the place of a formula or a number during parsing.


@lru_cache(maxsize=1024)
def to_html(markdown: str) -> str:
    """Convert Streamlit's Markdown, with its badges and $formulas$, to HTML.

    Thousands of the lessons' texts differ only in their numbers. So the numbers are taken out, each
    remaining template is parsed once, and the numbers are put back.
    """
    fillings: list[str] = []

    def take_out(match: re.Match[str]) -> str:
        fillings.append(_mathml(match[1]) if match[1] else match[0])
        return _SLOT

    pieces = _parse_template(_FORMULA_OR_DECIMAL.sub(take_out, markdown))
    return "".join(piece + filling for piece, filling in zip(pieces, [*fillings, ""], strict=True))


def plain_markdown_to_html(markdown: str) -> str:
    """Convert ordinary Markdown to HTML. Unlike `to_html`, this allows numbers in the addresses of links."""
    return str(_MARKDOWN.render(markdown))


@lru_cache(maxsize=1024)
def _parse_template(template: str) -> list[str]:
    with_badges = _BADGE.sub(r'<span class="pv-badge pv-\1">\2</span>', template)
    return plain_markdown_to_html(with_badges).split(_SLOT)


@lru_cache(maxsize=1024)
def _mathml(latex: str) -> str:
    return convert(latex.replace("'", r"\text{′}"))  # The prime sign is raised already.
