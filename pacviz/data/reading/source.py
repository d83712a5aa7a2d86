"""The base class of files and of rows in memory. Each source is parsed into a `Grid`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from pacviz.data.drawing import Drawing
from pacviz.data.options import FORM, Preparation
from pacviz.data.reading.columns import skipped_columns
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.tabulate import tabulate
from pacviz.data.table import Table
from pacviz.util.errors import InputError


class Source(ABC):
    """A file, or rows in memory. The cells are parsed once, however often the choice of columns changes."""

    is_drawing = False

    def __init__(self, name: str) -> None:
        self.name = name  # It starts each error message.
        self._parsed: tuple[tuple[Preparation, bool], Grid] | None = None

    @abstractmethod
    def takes(self, option: str) -> bool:
        """Tell whether an option that describes a file, such as `sheet`, applies to this source."""

    @abstractmethod
    def _parse(self, form: Preparation) -> Grid: ...

    def grid(self, options: Preparation, has_subtotals: bool = True) -> Grid:
        """Return the parsed cells, without blank rows, totals and remarks.

        Pass `has_subtotals=False` for a model's samples, so that no row in their middle is taken for a
        subtotal.
        """
        form = Preparation(**options.model_dump(include=set(FORM)))
        if self._parsed is None or self._parsed[0] != (form, has_subtotals):
            self._parsed = None  # There may be no room for two.
            with errors_about(self.name):
                self._parsed = (form, has_subtotals), self._parse(form).trimmed(has_subtotals)
        return self._parsed[1]

    def forget(self) -> None:
        """Free the memory of the parsed cells."""
        self._parsed = None

    def columns(self, options: Preparation) -> dict[str, bool]:
        """Return {name: whether it is read by default} for each column that a model can be trained on."""
        with errors_about(self.name):
            skipped = skipped_columns(grid := self.grid(options), options)
        usable = [at for at in grid.names if grid.columns[at].numbers or grid.columns[at].truths is not None]
        return {grid.names[at]: at not in skipped for at in usable}

    def read(self, options: Preparation | None = None) -> Table | Drawing:
        """Return the complete rows of numbers that a model is trained on."""
        options = options or Preparation()
        with errors_about(self.name):
            return tabulate(self.grid(options), options)


@contextmanager
def errors_about(name: str) -> Iterator[None]:
    """Put `name` in front of the message of any `InputError` from the block, unless it is there already."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
