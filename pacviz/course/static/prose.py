"""The lessons' Markdown and LaTeX as HTML and MathML. In the app, Streamlit does this in the browser."""

import html
import re
from functools import lru_cache

from latex2mathml.converter import convert
from markdown_it import MarkdownIt

from pacviz.bounds.terms import TERMS
from pacviz.course.blocks import Formula
from pacviz.course.markup import symbols_html, unbroken, with_tooltips

_MARKDOWN = MarkdownIt().enable("table")
_BADGE = re.compile(r":(\w+)-badge\[(.*?)\]")
_MATH = re.compile(r"\$\$(.+?)\$\$|\$([^$]+)\$", re.DOTALL)
_DECIMAL = re.compile(r"\d+\.\d+")
_SLOT = "\ue000"  # A character for private use, which stands for what is kept from the Markdown parser.


def prose(markdown: str) -> str:
    """Thousands of texts differ only in their numbers, and each such shape is parsed once."""
    kept: list[str] = []

    def keep(match: re.Match[str]) -> str:
        kept.append(_mathml(match[1] or match[2]) if match.lastindex else match[0])
        return _SLOT

    shape = re.sub(f"{_MATH.pattern}|{_DECIMAL.pattern}", keep, markdown, flags=re.DOTALL)
    return "".join(piece + filling for piece, filling in zip(_parsed(shape), [*kept, ""], strict=True))


@lru_cache(maxsize=1024)
def _parsed(shape: str) -> list[str]:
    marked = _BADGE.sub(r'<span class="pv-badge pv-\1">\2</span>', with_tooltips(unbroken(shape)))
    return str(_MARKDOWN.render(marked)).split(_SLOT)


def plain_prose(markdown: str) -> str:
    """With no tooltips."""
    return str(_MARKDOWN.render(markdown))


def formula(block: Formula) -> str:
    """Each term stands apart with its label, so that a long formula wraps between them."""
    terms = [
        f'<span class="pv-summand" style="color: {term.colour}">{_mathml(block.terms[name])}'
        f"<small>{html.escape(term.label)}</small></span>"
        for name, term in TERMS.items()
        if name in block.terms
    ]
    summed = _mathml("+").join(terms)
    symbols = symbols_html(block.latex, *block.terms.values())
    return f'<div class="pv-formula">{_mathml(block.latex)}{summed}</div>{symbols}'


@lru_cache(maxsize=1024)
def _mathml(latex: str) -> str:
    return convert(rf"\displaystyle {latex}".replace("'", r"\text{′}"))  # A prime is raised already.
