"""What the lab's Train button does.

The *certificate rows* are the real rows on which bounds are computed.
"""

from contextlib import suppress

from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.lab.form import Form
from pacviz.ui.widgets.data_options import check_settled
from pacviz.util.errors import InputError


def train(store: Store, form: Form, data: UserData | None, seen: RunFolder, as_best: bool) -> RunFolder:
    """Queue a run with the form's settings.

    `seen` is the run that the visitor was looking at. Its λ may have been picked for giving a small bound,
    or, with `as_best`, it may have been picked as the best run of a sweep. If the new run reuses that choice
    on the same certificate rows, its bounds are widened so that they still hold.
    """
    if data:
        check_settled(store, data.reference)
    settings, before = form.settings, seen.settings
    same_split = form.has_data_of(seen) and (
        seen.launch.data.same_at_any_seed or settings.seed == before.seed
    )
    picked_from = seen.plan.picked_from if same_split and settings.lam == before.lam else ()
    return store.submit(settings, data, picked_from, seen.launch.sweep if same_split and as_best else None)


def is_training(store: Store, run: RunFolder, form: Form, data: UserData | None) -> bool:
    """Return whether `run` is the visitor's, is under way, and has exactly these settings and this data."""
    with suppress(InputError):
        under_way = store.owns(run) and run.progress().active and not run.stop_requested
        return under_way and form.settings == run.settings and (not data or data.reference == run.launch.data)
    return False
