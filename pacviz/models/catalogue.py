"""The models that pacviz offers, and how their settings are made from typed or stored values.

Each setting is declared once. The declaration gives its validation, its flag, its widget and its key in a
link.
"""

from collections.abc import Mapping
from typing import Any

from pacviz.models.settings import FAMILIES, MODELS, Settings
from pacviz.models.vae.settings import VaeSettings
from pacviz.util.errors import InputError, described
from pacviz.util.fields import one_value, validated

# isort: split
from pacviz.models.gan.settings import (  # Imported last, so that every list has the VAE first.
    EbganSettings,
    GanSettings,
    WganSettings,
)

__all__ = [
    "FAMILIES",
    "MODELS",
    "EbganSettings",
    "GanSettings",
    "Settings",
    "VaeSettings",
    "WganSettings",
    "make_settings",
    "stored_settings",
    "validated",
]

# What a run that was stored before these settings existed has in effect.
_BEFORE_THEY_EXISTED = {"generator": "dense", "fit_rows": None}


def make_settings(model: str, values: Mapping[str, Any]) -> Settings:
    """Return the model's validated settings, or raise an InputError that names the first bad value."""
    if not isinstance(model, str) or model not in MODELS:
        raise InputError(f"There is no model {described(model)}; choose from {', '.join(MODELS)}.")
    known = MODELS[model].model_fields
    return validated(MODELS[model], {k: one_value(k, v) if k in known else v for k, v in values.items()})


def stored_settings(model: str, values: Mapping[str, Any]) -> Settings:
    """Rebuild a model's settings from stored values. None may be missing, since defaults can have changed."""
    kind = MODELS.get(model, Settings)
    applies, before = kind.applies, {k: v for k, v in _BEFORE_THEY_EXISTED.items() if k in kind.model_fields}
    values = before | dict(values)
    settings = make_settings(model, {name: value for name, value in values.items() if applies(name, values)})
    if missing := [name for name, _ in settings if name not in values and applies(name, values)]:
        raise InputError(f"The stored settings have no value for {missing[0]}.")
    return settings
