"""The blocks that lessons and proofs are made of, and their one renderer.

`render` turns any block into Markdown, a chart or a link. The app and the static site draw only those three,
so a new kind of block needs a class here, a place in `Block` and a case in `render`, and nothing else.
"""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

from pacviz.bounds.terms import TERMS
from pacviz.course.markup import symbols_html, text_style, unbroken, with_tooltips
from pacviz.util.tables import Table
from pacviz.util.text import Json
from pacviz.views.paper import captioned


@dataclass(frozen=True)
class Formula:
    """A formula: `latex`, followed by the sum of `terms`, which maps names in `TERMS` to their LaTeX."""

    latex: str
    terms: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart:
    """A Plotly figure, with `alt` as its description for screen readers and `height` in pixels."""

    figure: Json
    alt: str
    height: int = 280

    def with_caption(self, caption: Sequence[str]) -> "Chart":
        """Return a copy of the chart with a caption, which appears only in a saved file."""
        return replace(self, figure=captioned(self.figure, caption))


@dataclass(frozen=True)
class Link:
    """A link to another page of pacviz, with `query` as the settings that the page opens with."""

    label: str
    page: str
    query: Mapping[str, Any]
    static_label: str = ""  # Replaces `label` on the static site, where nothing can be trained.

    @property
    def params(self) -> dict[str, str]:
        """The query, with its values as text."""
        return {name: str(value).removesuffix(".0") for name, value in self.query.items()}

    @property
    def address(self) -> str:
        """The link's address. It is relative, so that it also works when the app is under a sub-path."""
        return f"{self.page}?{urlencode(self.params)}"


# A str is Markdown. A dict is a row of results, each under its label.
Block = str | dict[str, str] | Table | Formula | Chart | Link


def render(block: Block) -> str | Chart | Link:
    """Return a block as a chart, as a link, or as Markdown that may hold HTML and $LaTeX$.

    Nothing is escaped, so a block's text must never come from a user.
    """
    match block:
        case str():
            return with_tooltips(unbroken(block))
        case dict():
            return _results(block)
        case Table():
            return render(block.markdown())
        case Formula():
            return _formula(block)
        case Chart() | Link():
            return block


def _results(results: Mapping[str, str]) -> str:
    listed = (
        f"<div><dt>{with_tooltips(label)}</dt><dd>{value}</dd></div>" for label, value in results.items()
    )
    return f'<dl class="pv-results">{"".join(listed)}</dl>'


def _formula(formula: Formula) -> str:
    """Return a formula as markup, with each term in its own colour and with its label underneath.

    The terms are separate elements, so that a long formula can wrap between them.
    """
    terms = [
        f'<span class="pv-summand" style="{text_style(term.colour)}">{_math(formula.terms[name])}'
        f"<small>{html.escape(term.label)}</small></span>"
        for name, term in TERMS.items()
        if name in formula.terms
    ]
    summed = f" {_math('+')} ".join(terms)
    line = f'<span class="pv-formula">{_math(formula.latex)} {summed}</span>'
    return f"{line}\n\n{symbols_html(formula.latex, *formula.terms.values())}"


def _math(latex: str) -> str:
    return rf"$\displaystyle {latex}{{}}$"
