"""What is known about the premises of a bound, as sentences that a certificate lists as its assumptions."""

from dataclasses import dataclass

from pacviz.data.options import Preparation
from pacviz.data.signs import Signs


@dataclass(frozen=True)
class Checks:
    """The results of checking one source of rows, such as the real data, against the premises of the bounds.

    `violated` says why the bounds are invalid, and `doubt` why they are only estimates. `checked` lists the
    tests that passed, and `declared` what the user asked pacviz to assume.
    """

    violated: str | None = None  # A sentence that says which premise fails. It makes every bound invalid.
    checked: tuple[str, ...] = ()  # What pacviz has tested, or has done itself.
    declared: tuple[str, ...] = ()  # What is taken on trust.
    doubt: str | None = None  # A clause that follows "an estimate, since". It makes every bound an estimate.

    @staticmethod
    def of_signs(signs: Signs, options: Preparation, rows: str = "rows") -> "Checks":
        """Turn the problems found in a table, such as duplicate rows, into `Checks`.

        `options` holds what the user declared, such as `--independent`. `rows` is what the sentences call the
        table's rows, such as "real rows".
        """
        return Checks(
            violated=signs.why_invalid(rows),
            declared=tuple(signs.declared(options, rows)),
            doubt=signs.why_estimate(options, rows),
        )
