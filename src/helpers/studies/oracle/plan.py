"""What a cohort can support of the paper's analysis, and why the rest is left out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Survival
from helpers.errors import InputError, listing, suggest
from helpers.evaluation.splits import Apparent, External, Splitter
from helpers.formats.cells import as_levels, as_numbers, as_yes_no
from helpers.models.combat import Calibration
from helpers.models.fitting import fit
from helpers.models.recipe import Recipe, layer
from helpers.models.steps import TakeLog
from helpers.studies.oracle.parameters import (
    CALIBRATION,
    LAYER,
    NUMBERS,
    PREDICTORS,
    YES_OR_NO,
    OracleParameters,
)

#: A protein missing in a larger share of the discovery patients is no candidate by default.
MOST_MISSING = 0.2
FEWEST_EVENTS = 5

_NOT_PREDICTORS = ("time_to_death", "died", "batch")
_UNLOGGED = ("linear", "counts")


@dataclass(frozen=True, eq=False)
class Plan:
    """The discovery cohort, with its roles as numbers, and the choices that follow from it."""

    cohort: Cohort
    predictors: tuple[str, ...]
    validation: str | None
    harmonises: bool
    calibration: Calibration | None
    #: Whether validation patients' own proteins calibrate a batch.
    uses_validation_features: bool
    #: By analysis, the reason that it cannot be done.
    left_out: Mapping[str, str]

    @property
    def splitter(self) -> Splitter:
        """Learn from the discovery patients; score the validation cohort, if there is one."""
        return External(self.validation) if self.validation else Apparent()

    @property
    def everyone(self) -> Cohort:
        return self.splitter.patients(self.cohort)

    @property
    def batches(self) -> tuple[str, ...]:
        """The batches of the discovery cohort."""
        return tuple(sorted(set(self.cohort.column("batch"))))

    @property
    def in_validation(self) -> pd.Series:
        patients = self.everyone.patients
        return pd.Series(~patients.isin(self.cohort.patients), patients)

    @property
    def proteins(self) -> Recipe:
        """The candidates, on a log scale.

        Cross-validation and permutation choose among all of discovery's, even if the validation
        cohort measured only the winners.
        """
        measured = layer(LAYER)
        return measured.then(TakeLog()) if self.cohort.layer(LAYER).scale in _UNLOGGED else measured

    def winners_lacking(self, best: Recipe, *, seed: int) -> list[str]:
        """Those of discovery's `best` proteins that the validation cohort did not measure."""
        winners = (
            name.partition(":")[2] for name in fit(best, self.cohort, seed=seed).output.names
        )
        shared = self.everyone.layer(LAYER).values.columns
        return [name for name in winners if name not in shared]

    def described(self) -> pd.DataFrame:
        """Everyone's entries for Table 1."""
        everyone = self.everyone
        table = everyone.clinical.filter(dict.fromkeys([*self.predictors, "brca_or_hrd", "died"]))
        table = table.assign(recurred=everyone.outcome.strata)
        answers = table.columns.intersection([*YES_OR_NO, "recurred"])
        return table.assign(**{name: table[name].map({0: "no", 1: "yes"}) for name in answers})

    def supports(self, analysis: str) -> bool:
        return analysis not in self.left_out

    def why_not(self, *analyses: str) -> str:
        """A line for each of these analyses that is left out."""
        reasons = [f"*Left out: {self.left_out[a]}.*" for a in analyses if a in self.left_out]
        return "\n\n".join(reasons)


def make_plan(cohort: Cohort, parameters: OracleParameters) -> Plan:
    if not isinstance(cohort.outcome, Survival):
        raise InputError("ORACLE predicts a time to recurrence. Give the outcome a time and event.")
    if len(cohort.validation) > 1:
        raise InputError(
            f"ORACLE takes one validation cohort: keep one of {listing(cohort.validation)}."
        )
    validation = next(iter(cohort.validation), None)
    tidied = {name: _tidied(other) for name, other in cohort.validation.items()}
    cohort = replace(_with_candidates(_tidied(cohort), parameters.candidates), validation=tidied)
    if cohort.outcome.n_events < FEWEST_EVENTS:
        raise InputError(
            f"{cohort.name} has {cohort.outcome.n_events} recurrences among patients with "
            f"proteins. The analysis needs at least {FEWEST_EVENTS}."
        )
    recorded = list(cohort.clinical.dropna(axis="columns", how="all"))

    predictors = parameters.predictors
    if predictors is None:
        predictors = tuple(name for name in PREDICTORS if name in recorded)
    if barred := [name for name in predictors if name in _NOT_PREDICTORS]:
        raise InputError(
            f"{listing(barred)} is no trait of a patient at the draw. Drop it from `predictors`."
        )
    if validation:
        cohort = _with_gaps_for_unrecorded(cohort, validation, predictors)
    everyone = cohort.pooled_with(validation) if validation else cohort
    if everyone.layer(LAYER).values.empty:
        raise InputError(f"{validation} has none of the candidate proteins. Name them alike.")

    left_out = _left_out(cohort, recorded, parameters)
    harmonises = "harmonising" not in left_out
    if harmonises and "batch" not in everyone.clinical:
        harmonises, left_out["harmonising"] = False, "ComBat, as validation records no `batch`"
    if harmonises and everyone.column("batch").nunique() < 2:
        harmonises, left_out["harmonising"] = False, "ComBat, as all patients are in one batch"
    calibration, own = None, False
    if harmonises:
        _check_batches(cohort, everyone)
        calibration, own = _calibration(cohort, everyone, parameters.calibration)
    return Plan(cohort, predictors, validation, harmonises, calibration, own, left_out)


def _tidied(cohort: Cohort) -> Cohort:
    clinical = cohort.clinical.copy()
    if "batch" not in clinical and "batch" in cohort.design:
        clinical["batch"] = clinical[cohort.design["batch"]]
    for name in clinical.columns.intersection(YES_OR_NO):
        clinical[name] = as_yes_no(clinical[name], cohort.name)
    for name in clinical.columns.intersection(NUMBERS):
        clinical[name] = as_numbers(clinical[name], cohort.name)
        if (negative := clinical[name] < 0).any():
            raise InputError(
                f"{cohort.name}: {name!r} is negative for {listing(clinical.index[negative])}. "
                "Correct the value, or empty the cell."
            )
    if "time_to_death" in clinical:
        _check_unit(cohort, clinical["time_to_death"])
    if "batch" in clinical:
        clinical["batch"] = as_levels(clinical["batch"])
    # A protein without a single value was not measured, and must not be imputed for everyone.
    proteins = cohort.layer(LAYER)
    measured = proteins.values.dropna(how="all").dropna(how="all", axis="columns")
    layers = {**cohort.layers, LAYER: replace(proteins, values=measured)}
    cohort = replace(cohort, clinical=clinical, layers=layers)
    return cohort.exclude(~clinical.index.isin(measured.index), "No proteins")


def _with_gaps_for_unrecorded(cohort: Cohort, name: str, predictors: tuple[str, ...]) -> Cohort:
    """What validation lacks is missing for its patients, and so stays in the discovery analysis."""
    other = cohort.validation[name]
    lacking = [
        column
        for column in cohort.clinical.dropna(axis="columns", how="all")
        if column in (*predictors, *YES_OR_NO, *NUMBERS)
        and (column not in other.clinical or not other.column(column).count())
    ]
    gaps = cohort.clinical[lacking].iloc[:0].reindex(other.patients)
    notes = other.notes
    if imputed := [column for column in lacking if column in predictors]:
        notes += (
            f"Every patient's {listing(imputed)} is imputed from discovery. That weakens the "
            "clinical model here, so a gain on it is no evidence that the proteins add to these.",
        )
    other = replace(other, clinical=other.clinical.assign(**gaps), notes=notes)
    return replace(cohort, validation={name: other})


def _check_unit(cohort: Cohort, time_to_death: pd.Series) -> None:
    """Without a recurrence, both kinds of follow-up end at about the same time."""
    assert isinstance(cohort.outcome, Survival)
    ratios = (time_to_death / cohort.outcome.time)[~cohort.outcome.event].dropna()
    if len(ratios) and not 1 / 4 < ratios.median() < 4:
        raise InputError(
            f"{cohort.name}: in patients without recurrence, 'time_to_death' is typically "
            f"{ratios.median():.2g} times the follow-up. Give it, and 'time_to_draw', in "
            f"{cohort.outcome.unit}."
        )


def _with_candidates(cohort: Cohort, named: tuple[str, ...] | None) -> Cohort:
    proteins = cohort.layer(LAYER)
    values = proteins.values
    if absent := [name for name in named or () if name not in values]:
        raise InputError(f"`candidates` names {listing(absent)}. {suggest(absent[0], values)}")
    kept = values.columns.isin(named) if named else values.isna().mean() <= MOST_MISSING
    if not kept.any():
        raise InputError(
            f"No protein was measured in {1 - MOST_MISSING:.0%} of {cohort.name}. "
            "Name the proteins to use in `candidates`."
        )
    return replace(
        cohort, layers={LAYER: replace(proteins, values=values.loc[:, kept], features=None)}
    )


def _left_out(cohort: Cohort, recorded: list[str], parameters: OracleParameters) -> dict[str, str]:
    needs = {
        "harmonising": ("ComBat", ["batch"]),
        "death": ("the endpoints that end in death", ["time_to_death", "died"]),
        "from diagnosis": ("PFS and OS, and with them delayed entry", ["time_to_draw"]),
        "advanced": ("the analysis of advanced stage", ["advanced_stage"]),
        "ca125": ("the subgroups by CA125", ["ca125", "advanced_stage"]),
        "brca": ("the subgroups by BRCA and HRD", ["brca_or_hrd"]),
    }
    left_out = {}
    for analysis, (what, columns) in needs.items():
        if absent := [f"`{name}`" for name in columns if name not in recorded]:
            left_out[analysis] = f"{what}, as this cohort does not record {' or '.join(absent)}"
    if not parameters.harmonise:
        left_out["harmonising"] = "ComBat, as `harmonise` is off"
    if not cohort.validation:
        left_out["validation"] = "validation and its power, as there is no validation cohort"
    if "wells" not in cohort.tables:
        left_out["plates"] = "the plates, as `plates` names no Luminex export"
    return left_out


def _check_batches(cohort: Cohort, everyone: Cohort) -> None:
    if (unnamed := everyone.column("batch").isna()).any():
        raise InputError(
            f"{listing(everyone.patients[unnamed])} have no batch. "
            "Name it, or set `harmonise` to false."
        )
    sizes = cohort.column("batch").value_counts()
    if len(alone := sizes.index[sizes == 1]):
        raise InputError(
            f"Batch {listing(alone)} has one patient of {cohort.name}, who cannot show its "
            "spread. Merge it with another, or set `harmonise` to false."
        )


def _calibration(
    cohort: Cohort, everyone: Cohort, named: tuple[str, ...]
) -> tuple[Calibration | None, bool]:
    """For each batch that discovery lacks: the named patients, or draws marked for calibration.

    A batch with neither is calibrated by all its own patients.
    """
    batch = everyone.column("batch").astype(str)
    known = set(cohort.column("batch").astype(str))
    patients = everyone.layer(LAYER).values.assign(batch=batch)[~batch.isin(known)]
    if strangers := [name for name in named if name not in patients.index]:
        raise InputError(
            f"`calibration` names {listing(strangers)}. It takes only validation patients whose "
            "batch has no discovery patient."
        )
    draws = cohort.tables.get("draws", pd.DataFrame(columns=["visit"]))
    bridging = draws[draws["visit"] == CALIBRATION].reindex(columns=patients.columns)
    if bridging["batch"].isna().any():
        raise InputError("A draw for calibration has no batch. Give it in the column `batch`.")
    is_named = patients.index.isin(named)
    chosen = set(patients["batch"][is_named])
    bridging = bridging[~bridging["batch"].isin(known | chosen)]
    own = patients[is_named | ~patients["batch"].isin(chosen | set(bridging["batch"]))]
    if own.empty and bridging.empty:
        return None, False
    samples = pd.concat([part for part in (own, bridging) if len(part)])
    batches = samples.pop("batch")
    if cohort.layer(LAYER).scale in _UNLOGGED:
        samples = np.log2(samples + TakeLog.offset)
    return Calibration(samples.add_prefix(f"{LAYER}:"), batches), not own.empty
