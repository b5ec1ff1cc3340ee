"""Which of a user's columns are clinical variables, which markers, and which neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.columns import as_dates
from helpers.cohorts.outcomes import Binary, Classes
from helpers.cohorts.schema import ISO_DATES
from helpers.errors import InputError, listing
from helpers.evaluation.checks import constant_columns, layer_gaps
from helpers.evaluation.disguise import header_words, is_identifier, is_shared_date
from helpers.evaluation.protocols import Arm
from helpers.formats.cells import as_levels, find_column, holds_dates
from helpers.models.recipe import Recipe, Sees, clinical, join
from helpers.models.recommended import prepared, recommended
from helpers.models.steps import Impute, Standardise, TakeLog

#: A table can have all its columns barely penalised up to this many, or one for each ten events.
FEW, EVENTS_EACH = 10, 10
#: This many markers or more are taken for one assay, on one scale.
ONE_ASSAY = 100
#: Table 1 describes no more columns than this.
DESCRIBED = 40

_NUMBERED = r"( (id|no|num|number|name|code))?"
_CENTRE = r"(cent(re|er)|hospital|inst(itution)?)"
# Named one by one, since `tumour_site`, `CD8_centre` and `days_in_hospital` describe the patient.
_OF_STUDY = r"(study|trial|(tissue )?source|clinical|recruit\w*|enrol\w*|participating|seq\w*)"
_OF_CARE = r"(treat\w*|referr\w*|contribut\w*|submit\w*|collect\w*|medical|cancer|surgical)"
_DESIGN = {
    "batch": rf"(.* )?(batch|plate|lane|flow ?cell|chip|run|platform){_NUMBERED}",
    "site": r"site (id|no|num|number|code)|"
    rf"((({_OF_STUDY}|{_OF_CARE}) )?{_CENTRE}|{_OF_STUDY} site|cohort|data ?set){_NUMBERED}",
}
_LABORATORY = re.compile(
    r"\b(run|batch|plate|assay|scan|array|hyb\w*|seq\w*|process\w*|extract\w*|prep\w*|lab|analys\w*)\b"
)
_USUALLY_CLINICAL = re.compile(
    r"\b(age|sex|gender|male|female|[tnm]?stage|t?grade|figo|gleason|t?size|p?nodes|[cp] ?[tnm]$|"
    r"ecog|karno\w*|bmi|weight|height|smok\w*|pack years|meno\w*|treatment|arm|residual)\b"
)


@dataclass(frozen=True, eq=False)
class Plan:
    """The patients who have every layer, and the part that each column plays."""

    cohort: Cohort
    variables: tuple[str, ...]
    #: Columns of the table that are shrunk together, as a layer is.
    markers: tuple[str, ...]
    layers: tuple[str, ...]
    identifiers: tuple[str, ...] = ()
    #: Whether the headers, and not the user, parted the clinical variables from the markers.
    is_guessed: bool = False

    @classmethod
    def of(cls, cohort: Cohort, clinical_columns: Sequence[str] = ()) -> Self:
        named = [find_column(cohort.clinical, name, cohort.name) for name in clinical_columns]
        predictors = [*named, *cohort.allowed]
        cohort = _with_design(_with_every_layer(cohort), predictors)
        table = cohort.clinical[candidates(cohort)]
        table = table.drop(columns=constant_columns(table))
        identifiers = _identifiers(table, predictors)
        table = table.drop(columns=identifiers)
        if unusable := [name for name in named if name not in table]:
            raise InputError(
                f"{listing(unusable)} cannot be a clinical variable: it is constant, an "
                "identifier, or the batch, site or date. Leave it out of --clinical."
            )
        if table.columns.empty and not cohort.layers:
            raise InputError(
                f"{cohort.name} has no column to predict from, beside its outcome, ids and "
                "constants. Add the predictors to the table, or give a layer in a cohort file."
            )
        variables = tuple(dict.fromkeys(named)) or _guess_clinical(table, cohort)
        markers = tuple(table.columns.difference(variables, sort=False))
        is_guessed = bool(markers) and not named
        return cls(cohort, variables, markers, tuple(cohort.layers), tuple(identifiers), is_guessed)

    def shared_with(self, name: str) -> Self:
        """The plan without what a validation cohort has not measured."""
        other = self.cohort.validation[name]
        recorded = set(other.clinical.columns[other.clinical.notna().any()])
        return replace(
            self,
            variables=tuple(column for column in self.variables if column in recorded),
            markers=tuple(column for column in self.markers if column in recorded),
            layers=tuple(
                layer
                for layer in self.layers
                if layer in other.layers
                and other.layer(layer)
                .values.columns.isin(self.cohort.layer(layer).values.columns)
                .any()
            ),
        )

    def knowing(self, columns: Sequence[str]) -> Self:
        """The plan with further columns, such as the batch, among the clinical variables."""
        return replace(self, variables=(*self.variables, *columns))

    @property
    def has_biomarkers(self) -> bool:
        return bool(self.markers or self.layers)

    @cached_property
    def logs_markers(self) -> bool:
        """Whether the markers are a wide assay on a linear scale, such as counts or TPM."""
        numbers = self.cohort.clinical[list(self.markers)].select_dtypes("number")
        wide = numbers.shape[1] >= ONE_ASSAY
        return wide and numbers.min().min() >= 0 and (numbers.max() > 100).mean() > 0.01

    def models(self) -> dict[str, Recipe]:
        """By protocol: the whole model and, where that is less, the clinical variables alone."""
        variables = _imputed(clinical(*self.variables)) if self.variables else None
        layers = {name: prepared(self.cohort, name) for name in self.layers}
        markers = self._markers() if self.markers else None
        models = {}
        if variables or self.has_biomarkers:
            models["leak_free"] = recommended(variables, layers, markers)
        if variables and self.has_biomarkers:
            models["clinical_only"] = recommended(variables, {})
        return models

    def arms(self) -> dict[str, Arm]:
        return {key: Arm(model) for key, model in self.models().items()}

    def _markers(self) -> Recipe:
        if len(self.markers) < ONE_ASSAY:  # their units may differ
            return _imputed(clinical(*self.markers)).then(Standardise())
        table = self.cohort.clinical[list(self.markers)]
        numbers = table.select_dtypes("number").columns
        parts = []
        if len(text := table.columns.difference(numbers, sort=False)):
            parts.append(_imputed(clinical(*text)))
        if len(numbers):
            assay = clinical(*numbers).then(*[TakeLog()] * int(self.logs_markers))
            cohorts = (self.cohort, *self.cohort.validation.values())
            gappy = any(c.clinical.filter(numbers).isna().any(axis=None) for c in cohorts)
            parts.append(_imputed(assay) if gappy else assay)
        return join(*parts)

    def described(self) -> tuple[pd.DataFrame, pd.Categorical | None]:
        """The columns of Table 1, and each patient's group."""
        columns = [*self.variables, *(self.markers if len(self.markers) < ONE_ASSAY else ())]
        outcome, groups = self.cohort.outcome, None
        if isinstance(outcome, Binary | Classes):
            labels = (
                outcome.labels
                if isinstance(outcome, Classes)
                else (outcome.negative, outcome.positive)
            )
            groups = pd.Categorical.from_codes(
                outcome.strata, [f"{outcome.name}: {label}" for label in labels]
            )
        return self.cohort.clinical[columns[:DESCRIBED]], groups

    def roles(self) -> pd.Series:
        """What was done with each column, in a few rows."""
        logged = ", as log2(x + 1)" if self.logs_markers else ""
        rows = {
            "Clinical variables, barely penalised": listing(self.variables, limit=DESCRIBED),
            f"Markers, shrunk together{logged}": listing(self.markers, limit=DESCRIBED),
            "Layers, each with its own shrinkage": listing(self.layers),
            "Batch, site or date: checked, and no predictor": listing(self.cohort.design.values()),
            "Ids, dates or free text: left out": listing(self.identifiers),
        }
        return pd.Series({k: v for k, v in rows.items() if v}, name="columns").rename_axis("role")


def candidates(cohort: Cohort) -> list[str]:
    """Every column but those of the design."""
    return list(cohort.clinical.columns.difference(list(cohort.design.values()), sort=False))


def _imputed(recipe: Recipe) -> Recipe:
    # Imputing on all patients is the usual leak. Only the figure of optimism lets it happen.
    return recipe.then(Impute(sees=Sees.DEVELOPMENT))


def _with_every_layer(cohort: Cohort) -> Cohort:
    for name in cohort.layers:
        lacking = ~cohort.patients.isin(cohort.layers[name].values.index)
        if layer_gaps(cohort, name):
            tied = f"Lacking {name!r} is tied to the outcome, so those left are a selected group."
            cohort = replace(cohort, notes=(*cohort.notes, tied))
        cohort = cohort.exclude(lacking, f"Not assayed for {name}")
    if not cohort.n_patients:
        raise InputError(f"No patient of {cohort.name} has every layer. Leave a layer out.")
    return cohort


def _with_design(cohort: Cohort, predictors: Sequence[str]) -> Cohort:
    """A column headed like a batch or a centre is one, unless the user says otherwise.

    So are the dates of the laboratory's work, and those that groups of patients share.
    """
    design, table = dict(cohort.design), cohort.clinical.copy(deep=False)
    for key, pattern in _DESIGN.items():
        for name in [n for n in table if re.fullmatch(pattern, header_words(n))]:
            if name not in {*predictors, *design.values()}:
                design[name if key in design else key] = name
                table[name] = as_levels(table[name])
    for name in table.select_dtypes(exclude="number").columns.difference([*design.values()]):
        if (dates := _batch_dates(table[name])) is not None:
            design[name if "date" in design else "date"] = name
            table[name] = dates
    return replace(cohort, design=design, clinical=table)


def _batch_dates(column: pd.Series) -> pd.Series | None:
    """Shared dates as levels; a laboratory's other dates in order of time, if that is plain."""
    if is_shared_date(column):
        return as_levels(column.astype(str).where(column.notna()))
    if not (_LABORATORY.search(header_words(column.name)) and holds_dates(column)):
        return None
    try:
        return as_dates(column, ISO_DATES, "")
    except InputError:
        return as_levels(column)


def _identifiers(table: pd.DataFrame, predictors: Sequence[str]) -> list[str]:
    """A rank looks like a running number, so numbers that the user names are kept."""
    numbers = table.select_dtypes("number")
    # No running number has two values closer than 1, which rules out most of a wide table at once.
    crowded = (np.diff(np.sort(numbers.to_numpy(dtype=float), axis=0), axis=0) < 1).any(axis=0)
    rest = table.drop(columns=numbers.columns[crowded | numbers.columns.isin(predictors)])
    return [n for n, column in rest.items() if is_identifier(column)]


def _guess_clinical(table: pd.DataFrame, cohort: Cohort) -> tuple[str, ...]:
    few = max(FEW, cohort.outcome.n_scarce // EVENTS_EACH)
    if cohort.layers or table.shape[1] <= few:
        return tuple(table.columns)
    text = table.select_dtypes(exclude="number").columns
    # Dozens of text columns are stains or genotypes, and not the clinic's.
    clinical_text = set(text) if len(text) <= few else set()
    return tuple(
        n for n in table if n in clinical_text or _USUALLY_CLINICAL.search(header_words(n))
    )
