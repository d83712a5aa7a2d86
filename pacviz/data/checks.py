"""What is known about the premises of a bound, as sentences that a certificate lists as its assumptions."""

from dataclasses import dataclass

from pacviz.data.options import Preparation
from pacviz.data.signs import Signs


@dataclass(frozen=True)
class Checks:
    """What one source, such as the real rows or a generator, shows about the premises of every bound."""

    violated: str | None = None  # A sentence that says which premise fails. It makes every bound invalid.
    checked: tuple[str, ...] = ()  # What pacviz has tested, or has done itself.
    declared: tuple[str, ...] = ()  # What is taken on trust.
    doubt: str | None = None  # A clause that follows "an estimate, since". It makes every bound an estimate.

    @staticmethod
    def of_signs(signs: Signs, options: Preparation, rows: str = "rows") -> "Checks":
        """Return the checks for a table, from its signs of failed premises and its user's declarations."""
        return Checks(
            violated=signs.why_invalid(rows),
            declared=tuple(signs.declared(options, rows)),
            doubt=signs.why_estimate(options, rows),
        )
