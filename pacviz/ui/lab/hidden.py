"""Keeping the values of the controls that a link hides. Nobody could move such a control back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pacviz.runs.disk.folder import RunFolder
from pacviz.ui.lab.form import Form
from pacviz.ui.panel.view import read_view
from pacviz.util.errors import InputError

_VIEWS_OF_A_RUN = ("bound", "bound_lam", "frame")  # A run may lack the bound, the λ or the frame.


@dataclass(frozen=True)
class Hidden:
    """The names of the hidden controls, and the values that the link gave to the hidden parts of the view."""

    names: Sequence[str]
    view: Mapping[str, str]

    @staticmethod
    def of(names: Sequence[str], view: Mapping[str, str]) -> "Hidden":
        return Hidden(names, {name: view[name] for name in _VIEWS_OF_A_RUN if name in names and name in view})

    def form_for(self, run: RunFolder, now: Form) -> Form | None:
        """Return the form with which to show `run` in place of the form `now`.

        Return None if showing the run would change a hidden control.
        """
        if "model" in self.names and run.launch.model != now.settings.model:
            return None
        if ("dataset" in self.names and not now.has_data_of(run)) or read_view(run, self.view)[1]:
            return None
        form, choices = Form.of(run), now.choices(pinned=self.names)
        try:
            for name in self.names:
                if name != "dataset" and (name in choices or name in form.values):
                    form = form.with_hidden_value(name, str(choices.get(name, "")), self.names)
        except InputError:
            return None
        return form if form.describes(run) else None

    def allow(self, run: RunFolder, now: Form) -> bool:
        """Return whether `run` can be shown without changing a hidden control."""
        return not self.names or self.form_for(run, now) is not None
