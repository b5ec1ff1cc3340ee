"""Exporting a fitted recipe as a frozen model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Scale
from helpers.cohorts.outcomes import Binary, Classes, Outcome, Survival
from helpers.errors import InputError
from helpers.models.fitted import Fitted
from helpers.models.frozen import (
    BinaryTarget,
    ClassTarget,
    FrozenModel,
    Horizon,
    Origin,
    SurvivalTarget,
    Target,
)
from helpers.models.hazard import log_cumulative_hazard
from helpers.models.predictors import Predictor
from helpers.models.pruning import Measurement, Pruned, prune
from helpers.models.recipe import Source
from helpers.models.table import Table

#: One, two, three and five years.
_USUAL_HORIZONS = {
    "days": (365, 730, 1095, 1825),
    "months": (12, 24, 36, 60),
    "years": (1, 2, 3, 5),
}
#: A probability needs this many training patients still followed at its horizon.
MIN_AT_RISK = 10


def freeze(
    fitted: Fitted,
    cohort: Cohort,
    *,
    study: str,
    performance: Mapping[str, float],
    evaluated_by: str = "",
    title: str = "",
    train: np.ndarray | None = None,
    horizons: Sequence[float] | None = None,
    notes: Sequence[str] = (),
) -> FrozenModel:
    """A model that scores new patients as `fitted` would, from only the predictors that it uses.

    `cohort` and `train` are those that were given to `fit`. `performance` holds the leak-free
    estimates, and `evaluated_by` says how they were made. `horizons` are the times, in the
    outcome's unit, by which a survival model gives the probability of the event.
    """
    patients = fitted.patients if train is None else np.intersect1d(fitted.patients, train)
    outcome = cohort.outcome.take(patients)
    pruned = prune(fitted)
    if not pruned.measurements:
        notes = (*notes, "The model kept no predictor, so it gives every patient the same result.")
    if not fitted.converged:
        notes = (*notes, "The fit did not converge.")
    return FrozenModel(
        title=title or f"Model of {outcome.name}",
        study=study,
        cohort=Origin(
            name=cohort.name,
            kind=cohort.kind,
            source=cohort.source,
            edition=cohort.edition,
            n_patients=len(patients),
            n_events=outcome.n_events,
        ),
        performance=dict(performance),
        evaluated_by=evaluated_by,
        notes=tuple(notes),
        outcome=_target(outcome, fitted.output_for(patients), horizons),
        predictors=_predictors(pruned, cohort, patients),
        operations=tuple(pruned.operations),
        outputs=tuple(pruned.outputs),
    )


def measurements(model: FrozenModel, cohort: Cohort) -> pd.DataFrame:
    """The table that `model.predict` takes, for a cohort's patients who have all its layers."""
    columns = [cohort.column(p.name) for p in model.predictors if p.layer is None]
    frames = [pd.concat([cohort.clinical[[]], *columns], axis=1)]
    for layer in dict.fromkeys(p.layer for p in model.predictors if p.layer is not None):
        values = cohort.layer(layer).values.add_prefix(f"{layer}:")
        frames.append(values.filter([p.name for p in model.predictors if p.layer == layer]))
    table = pd.concat(frames, axis=1, join="inner")
    recoded = (p for p in model.predictors if (p.stored_as or p.gathered) and p.name in table)
    return table.assign(**{p.name: p.as_written(table[p.name]) for p in recoded})


def _predictors(pruned: Pruned, cohort: Cohort, patients: np.ndarray) -> tuple[Predictor, ...]:
    batches = pruned.batches
    sources = {measurement.source for measurement in pruned.measurements}
    tables = {source: replace(source.output_for(patients)) for source in sources}
    return tuple(
        _predictor(measurement, tables[measurement.source], cohort, batches.get(number))
        for number, measurement in enumerate(pruned.measurements)
    )


def _predictor(
    measurement: Measurement, training: Table, cohort: Cohort, batches: tuple[str, ...] | None
) -> Predictor:
    source = measurement.source.recipe.step
    assert isinstance(source, Source)
    name, values = training.names[measurement.position], training.values[:, measurement.position]
    known = values[~np.isnan(values)]
    common = {"name": name, "layer": source.layer, "imputed": measurement.imputed}
    if source.layer is None:
        common["gathered"] = cohort.gathered.get(name) or None
    else:
        common["stored_as"] = cohort.layer(source.layer).stored_as

    if (levels := training.levels.get(name)) is not None:
        if batches is not None:
            levels = tuple(dict.fromkeys(levels + batches))
            return Predictor(**common, role="batch", levels=levels, accepted=batches)
        seen = tuple(levels[int(code)] for code in np.unique(known))
        return Predictor(**common, levels=levels, accepted=seen)

    scale: Scale = "binary" if set(known) == {0, 1} else "continuous"
    if source.layer is not None:
        scale = cohort.layer(source.layer).scale
    if measurement.reference_only:
        return Predictor(**common, role="reference", scale=scale)
    return Predictor(**common, scale=scale, training_range=_rounded_range(known))


def _rounded_range(values: np.ndarray) -> tuple[float, float] | None:
    """The range, widened to round numbers as the exact ends are two patients' own values."""
    if not len(values):
        return None
    low, high = values.min(), values.max()
    digits = 1 - int(np.floor(np.log10(high - low or abs(high) or 1)))
    step = 10.0**-digits
    return round(np.floor(low / step) * step, digits), round(np.ceil(high / step) * step, digits)


def _target(outcome: Outcome, output: Table, horizons: Sequence[float] | None) -> Target:
    if isinstance(outcome, Classes) or output.names[0] != "score":
        return ClassTarget(name=outcome.name, labels=tuple(output.names))
    if isinstance(outcome, Binary):
        return BinaryTarget(name=outcome.name, positive=outcome.positive, negative=outcome.negative)
    if horizons is None:
        horizons = usual_horizons(outcome)
    elif unsupported := [time for time in horizons if not _supports(outcome, time)]:
        raise InputError(
            f"The training patients cannot give a probability by {unsupported[0]:g} "
            f"{outcome.unit}. Choose a horizon after the first event, at which at least "
            f"{MIN_AT_RISK} are still followed."
        )
    times = np.unique(horizons)
    logs = log_cumulative_hazard(outcome, output.values[:, 0], times)
    baseline = [Horizon(time=time, log_hazard=log) for time, log in zip(times, logs, strict=True)]
    return SurvivalTarget(name=outcome.name, unit=outcome.unit, horizons=tuple(baseline))


def _supports(outcome: Survival, time: float) -> bool:
    followed = np.count_nonzero(outcome.time >= time)
    return bool(followed >= MIN_AT_RISK and outcome.event[outcome.time <= time].any())


def usual_horizons(outcome: Survival) -> list[float]:
    """Round times by which the patients can give a probability of the event."""
    usual = _USUAL_HORIZONS.get(outcome.unit, ())
    quartiles = [float(f"{time:.1g}") for time in np.quantile(outcome.time, [0.25, 0.5, 0.75])]
    return [time for time in usual if _supports(outcome, time)] or [
        time for time in quartiles if _supports(outcome, time)
    ]
