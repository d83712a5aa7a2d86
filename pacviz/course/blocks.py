"""What a lesson can show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from pacviz.util.tables import Table
from pacviz.util.text import Json


@dataclass(frozen=True)
class Formula:
    """LaTeX, followed by the sum of `terms`, each under its name in `TERMS`."""

    latex: str
    terms: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart:
    figure: Json
    alt: str
    height: int = 280


@dataclass(frozen=True)
class Link:
    label: str
    page: str
    query: Mapping[str, Any]
    static_label: str = ""  # For the site, where nothing trains, if `label` is untrue there.

    @property
    def params(self) -> dict[str, str]:
        return {name: str(value).removesuffix(".0") for name, value in self.query.items()}

    @property
    def address(self) -> str:
        """Relative, so that it also leads there under a sub-path."""
        return f"{self.page}?{urlencode(self.params)}"


# Text is Markdown. A dict is a row of results, each under its label.
Block = str | dict[str, str] | Formula | Chart | Link


def table(header: list[str], rows: list[list[str]]) -> str:
    """Return a table as a block of Markdown."""
    return Table(header, rows).markdown()
