"""A model that has left the notebook: the contents of model.json, and its predictions."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, NonNegativeInt, ValidationError, model_validator

from helpers.cohorts.cohort import Kind
from helpers.errors import InputError
from helpers.models.operations import Operation, Record, run
from helpers.models.predictors import Predictor, read_predictors
from helpers.models.table import Table
from helpers.models.transforms import settled

FORMAT = "biomarker-compendium model"
VERSION = 1
MAX_BYTES = 100_000_000


class Origin(Record):
    """The patients that the model was fitted to."""

    name: str
    kind: Kind
    source: str
    edition: str
    n_patients: int
    n_events: int


class BinaryTarget(Record):
    """The score is the log odds of `positive`."""

    kind: Literal["binary"] = "binary"
    name: str
    positive: str
    negative: str

    def probabilities(self, output: Table) -> dict[str, np.ndarray]:
        return {"probability": np.exp(-np.logaddexp(0, -output.values[:, 0]))}


class ClassTarget(Record):
    """There is one linear predictor for each of `labels`."""

    kind: Literal["classes"] = "classes"
    name: str
    labels: tuple[str, ...]

    def probabilities(self, output: Table) -> dict[str, np.ndarray]:
        odds = np.exp(output.values - output.values.max(axis=1, keepdims=True))
        shares = odds / odds.sum(axis=1, keepdims=True)
        return {f"probability_{label}": shares[:, j] for j, label in enumerate(self.labels)}


class Horizon(Record):
    """A time, and the log of the cumulative hazard by then at a score of zero."""

    time: FiniteFloat
    log_hazard: FiniteFloat


class SurvivalTarget(Record):
    """The score is a log hazard ratio."""

    kind: Literal["survival"] = "survival"
    name: str
    unit: str
    horizons: tuple[Horizon, ...]

    def probabilities(self, output: Table) -> dict[str, np.ndarray]:
        score = output.values[:, 0]
        with np.errstate(over="ignore"):
            return {
                f"probability_by_{at.time:g}_{self.unit}": -np.expm1(-np.exp(score + at.log_hazard))
                for at in self.horizons
            }


Target = BinaryTarget | ClassTarget | SurvivalTarget


class FrozenModel(Record):
    """All that scoring needs, and where it came from. It holds no patient's row."""

    title: str
    study: str
    cohort: Origin
    #: Leak-free estimates, by the name of the metric.
    performance: dict[str, float]
    evaluated_by: str
    notes: tuple[str, ...]
    outcome: Annotated[Target, Field(discriminator="kind")]
    predictors: tuple[Predictor, ...]
    operations: tuple[Operation, ...]
    #: The numbers of the columns that hold the result.
    outputs: tuple[NonNegativeInt, ...]

    @model_validator(mode="after")
    def _operations_fit_together(self) -> Self:
        names = np.array([predictor.name for predictor in self.predictors], dtype=object)
        levels = {p.name: p.levels for p in self.predictors if p.levels is not None}
        nobody = Table(np.empty((0, len(names))), names, levels)
        try:
            ends_in = tuple(run(self.operations, nobody, self.outputs).names)
        except (LookupError, TypeError) as error:
            raise ValueError(f"its operations do not fit together ({error!r})") from error
        classes = isinstance(self.outcome, ClassTarget) and [self.outcome.labels]
        if ends_in not in (classes or [("score",), ("score", "high_risk")]):
            raise ValueError("it ends in neither a score nor one linear predictor a class")
        return self

    @property
    def is_simulated(self) -> bool:
        return self.cohort.kind == "simulated"

    @property
    def cut_off(self) -> float | None:
        """The score above which a patient is called `high_risk`, if the model has one."""
        if len(self.outputs) != 2 or isinstance(self.outcome, ClassTarget):
            return None
        last = next(step for step in reversed(self.operations) if step.kind == "threshold")
        return float(last.parameters["cut_off"])

    def predict(self, patients: pd.DataFrame) -> pd.DataFrame:
        """Scores and probabilities, a row for each of `patients`, whose columns go by name.

        `imputed` and `out_of_range` name the predictors that were filled in, and those far
        outside what the training patients had.
        """
        reading = read_predictors(self.predictors, patients)
        with np.errstate(all="ignore"):
            output = run(self.operations, reading.table, self.outputs)
        if (lost := ~np.isfinite(output.values).all(axis=1)).any():
            raise InputError(
                f"Patient {str(patients.index[lost.argmax()])!r} has values too large to score. "
                "Check their units."
            )
        probabilities = self.outcome.probabilities(output)
        if isinstance(self.outcome, ClassTarget):
            likeliest = settled(output.values).argmax(axis=1)
            results = {"predicted": np.array(self.outcome.labels)[likeliest], **probabilities}
        else:
            results = {"score": output.values[:, 0], **probabilities}
            if self.cut_off is not None:
                results["high_risk"] = output.values[:, 1].astype(int)
        flags = {"imputed": reading.imputed, "out_of_range": reading.out_of_range}
        return pd.DataFrame(results | flags, index=patients.index)

    def to_json(self) -> str:
        """The text of model.json: a line a field, and a line a predictor or operation."""
        content = json.loads(self.model_dump_json(exclude_none=True))
        header = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content)}
        if self.is_simulated:
            header["warning"] = "Fitted to SIMULATED patients. It says nothing about real ones."
        lines = []
        for key, value in (header | content).items():
            text = json.dumps(value)
            if key in ("predictors", "operations") and value:
                text = "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
            lines.append(f' "{key}": {text}')
        return "{\n" + ",\n".join(lines) + "\n}\n"


def load(path: str | Path) -> FrozenModel:
    """Open a model.json, refusing one that is damaged, edited or from a later release."""
    path = Path(path)
    again = "Export the model again, or use the original file."
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, which no model file is.")
        stored = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        content = json.loads(stored)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a whole model file: it is cut short or is not JSON ({error}). {again}"
        ) from error
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not a model. Give the model.json that a run wrote.")
    if (version := content.pop("version", None)) != VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads version {VERSION}. "
            "Upgrade biomarker-compendium, or export the model again with this release."
        )
    content.pop("warning", None)
    if content.pop("checksum", None) != _checksum(content):
        raise InputError(
            f"{path} was changed after it was exported, so its stated performance no longer "
            f"describes it. {again}"
        )
    try:
        return FrozenModel.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the model"
        raise InputError(f"{path} is not valid ({place}: {first['msg']}). {again}") from error


def _checksum(content: dict[str, Any]) -> str:
    """A digest of what the file says, whatever its layout and whether it writes 1 or 1.0."""
    canonical = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()
