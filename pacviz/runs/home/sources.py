"""Loading the data that a run trains on: a built-in dataset, or the user's file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.images import IMAGE_SETS, ImageSet
from pacviz.data.named.kinds import Embedded, Packaged
from pacviz.data.options import DataOptions
from pacviz.data.splits import Splits, split_table
from pacviz.models.catalogue import Settings, validated
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.record import DataReference
from pacviz.runs.home.user_data import UserData
from pacviz.util.errors import InputError


def load_data(values: Mapping[str, Any]) -> UserData | None:
    """Read the user's file for training, as `read_data` does.

    Refuse the file if a number such as -999 seems to mark missing values, and the user has not said whether
    it does.
    """
    return data.settled() if (data := read_data(values)) else None


def read_data(values: Mapping[str, Any]) -> UserData | None:
    """Read the user's data file, or return None if no file is given.

    `values` holds both model settings and `DataOptions`, which say which file to read and how.
    """
    options = make_options(values)
    if options.data is None:
        if flags := options.flags():
            raise InputError(f"{flags[0]} applies only to a file of your own, given with --data.")
        return None
    from pacviz.data.reading import read_file

    data = UserData.fresh(options.data.name, read_file(options.data, options), options)
    return replace(data, file=options.data)


def make_options(values: Mapping[str, Any]) -> DataOptions:
    return validated(DataOptions, {name: v for name, v in values.items() if v is not None})


def without_data(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the model's settings in `values`, leaving out the `DataOptions` for reading a file."""
    return {name: value for name, value in values.items() if name not in DataOptions.model_fields}


def packaged(settings: Settings) -> UserData | None:
    """Return the table of the settings' built-in dataset, or None if that dataset is not a table."""
    dataset = DATASETS.get(str(settings.dataset))
    return UserData(str(settings.dataset), dataset.load()) if isinstance(dataset, Packaged) else None


def splits_of(wanted: Settings | Recipe, data: UserData | None = None) -> Splits:
    """Split the data into rows for training, for the bounds and for testing.

    Without the user's `data`, the built-in dataset named in `wanted` is used. `wanted` is a run's settings or
    its `Recipe`; a recipe also fixes how many rows are drawn for training and for testing.
    """
    settings = wanted.settings if isinstance(wanted, Recipe) else wanted
    fit_and_test_rows = (wanted.fit_rows, wanted.test_rows) if isinstance(wanted, Recipe) else None
    if data:
        return data.splits(settings, fit_and_test_rows)
    dataset = DATASETS[str(settings.dataset)]
    if isinstance(dataset, Packaged):
        return split_table(dataset.load(), settings.n).with_fit_rows(settings.fit_rows)
    if isinstance(dataset, ImageSet):
        return dataset.splits(settings.n, settings.image_side).with_fit_rows(settings.fit_rows)
    if isinstance(dataset, Embedded):
        dataset = dataset.in_dimension(settings.ambient_dim)
    return dataset.splits(settings.n, settings.seed, *(fit_and_test_rows or (settings.fit_rows, None)))


def reference_of(settings: Settings, data: UserData | None) -> DataReference:
    """Return the record that a run stores to identify the data that it trains on."""
    if data:
        return data.reference
    if (name := str(settings.dataset)) not in IMAGE_SETS:
        return DataReference(name=name)
    images = IMAGE_SETS[name].load()
    return DataReference(name=name, images_sha256=images.sha256, warnings=images.warnings)
