"""The options of `certify`, shared by the command line, Python and the app."""

from pydantic import Field

from pacviz.data.options import Preparation


class Options(Preparation, frozen=True):
    """How the rows are read and prepared, together with δ."""

    delta: float = Field(
        default=0.05, title="δ", description="The chance that any interval is wrong.", ge=1e-12, lt=1
    )

    @property
    def preparation(self) -> Preparation:
        return Preparation(**self.model_dump(exclude={"delta"}))
