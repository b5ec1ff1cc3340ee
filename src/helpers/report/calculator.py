"""A frozen model as one HTML file that scores patients offline."""

import base64
import hashlib
import math
from collections.abc import Mapping
from importlib.resources import files

import jinja2
import pandas as pd
from pydantic_core import to_json

from helpers.cohorts.layers import RANGES
from helpers.evaluation.intervals import Interval
from helpers.formats.cells import MISSING, YES_NO
from helpers.formats.tables import PATIENT_HEADER
from helpers.models.frozen import FrozenModel
from helpers.models.predictors import Predictor, spellings

#: Nobody types in more values than this; such a model takes tables only.
MAX_FIELDS = 200

_FILES = files("helpers.report") / "calculator_files"
_METRICS = {"auc": "AUC", "c_index": "Concordance (C)", "kappa": "Cohen's κ"}


def calculator_page(model: FrozenModel) -> str:
    """The page's text. Its content security policy allows its own script and style alone."""
    style = _read("style.css")
    script = "".join(map(_read, ("model.js", "table.js", "page.js")))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_read("page.html")).render(
        model=model,
        has_form=len(model.predictors) <= MAX_FIELDS,
        performance=_performance(model.performance),
        trained_on=_trained_on,
        data=_for_script(model),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _for_script(model: FrozenModel) -> str:
    """The model and Python's rules for reading a cell, as JSON that cannot close its element."""
    exported = model.model_dump(include={"outcome", "operations", "outputs"})
    predictors = [
        predictor.model_dump(exclude_none=True, exclude={"training_range", "layer"})
        | {"spellings": names, "possible": predictor.possible, "plausible": predictor.plausible}
        for predictor, names in zip(model.predictors, spellings(model.predictors), strict=True)
    ]
    content = exported | {
        "predictors": predictors,
        "cutOff": model.cut_off,
        "missing": MISSING,
        "patientHeader": PATIENT_HEADER.pattern,
        "highestLog": RANGES["log2"][1],
        "yesNo": [(word, int(answer)) for word, answer in YES_NO.items()],
    }
    return to_json(content, inf_nan_mode="strings").decode().replace("<", r"\u003c")


def _trained_on(predictor: Predictor) -> str:
    """The training range, as the values are to be typed."""
    low, high = predictor.as_written(pd.Series(predictor.training_range, dtype=float))
    digits = 3 if predictor.stored_as else 10
    return f"{low:.{digits}g} to {high:.{digits}g}"


def _performance(figures: Mapping[str, float]) -> dict[str, str]:
    """Each figure as text, by its label; `auc.low` and `auc.high` become the interval of `auc`."""
    limits = {f"{key}.{end}" for key in figures for end in ("low", "high")}
    shown = {}
    for key in [key for key in figures if key not in limits]:
        low, high = (figures.get(f"{key}.{end}", math.nan) for end in ("low", "high"))
        label = ", ".join(_METRICS.get(part, part.replace("_", " ")) for part in key.split("."))
        is_count = figures[key] > 1 and figures[key].is_integer()
        shown[label] = format(Interval(figures[key], low, high), ",.0f" if is_count else ".3f")
    return shown


def _read(name: str) -> str:
    return (_FILES / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
