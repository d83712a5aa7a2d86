"""What the lab's Train button does, and what the new run must pay for choices made after seeing results.

The *certificate rows* are the real rows on which bounds are computed.
"""

import math
from contextlib import suppress
from dataclasses import dataclass

from pacviz.models.recipe import Recipe
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Membership
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.lab.form import Form
from pacviz.ui.widgets.data_options import check_settled
from pacviz.util.errors import InputError


@dataclass(frozen=True)
class Picks:
    """The choices that were made by looking at bounds on a new run's own certificate rows."""

    lam_grid: tuple[float, ...]  # The values among which λ was picked; empty if it was not picked.
    sweep: Membership | None  # The sweep whose best run was picked.

    @property
    def candidates(self) -> int:
        """The number of runs among which the new run has to share δ."""
        return (len(self.lam_grid) or 1) * (self.sweep.size if self.sweep else 1)


def picks(form: Form, lam: float, retrained: list[RunFolder], best: RunFolder | None) -> Picks:
    """Return what a run with this form and this λ has to pay for.

    `retrained` are the visitor's runs whose λ was picked for giving a small bound. `best` is the run on show,
    if it was picked as the best of a sweep. Neither choice costs anything on other certificate rows.
    """
    grids = (
        run.plan.picked_from
        for run in retrained
        if form.settings.lam and math.isclose(lam, run.plan.lam, rel_tol=1e-12) and _same_rows(form, run)
    )
    return Picks(next(grids, ()), best.launch.sweep if best and _same_rows(form, best) else None)


def train(store: Store, form: Form, data: UserData | None, shown: Recipe, paid_for: Picks) -> RunFolder:
    """Queue a run with the form's settings. `shown` is the recipe of the model on show.

    An automatic λ keeps the value that the lab shows. That is the stored run's own λ, also after δ has moved.
    """
    if data:
        check_settled(store, data.reference)
    recipe = store.check(form.settings, data)[2]
    if not form.settings.lam and recipe.lam != shown.lam:
        recipe = recipe.changed(lam=shown.settings.lam).model_copy(update={"defaulted": recipe.defaulted})
    return store.submit(recipe, data, paid_for.lam_grid, paid_for.sweep)


def is_training(store: Store, run: RunFolder, form: Form, data: UserData | None) -> bool:
    """Return whether `run` is the visitor's, is under way, and has exactly these settings and this data."""
    with suppress(InputError):
        under_way = store.owns(run) and run.progress().active and not run.stop_requested
        return under_way and form.settings == run.settings and (not data or data.reference == run.launch.data)
    return False


def _same_rows(form: Form, run: RunFolder) -> bool:
    """Return whether a run with this form would be certified on the rows that certified `run`."""
    return form.has_data_of(run) and (
        run.launch.data.same_at_any_seed or form.settings.seed == run.settings.seed
    )
