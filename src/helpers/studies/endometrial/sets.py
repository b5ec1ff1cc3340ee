"""Who is eligible, and the three sets in order of surgery."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Binary, Outcome
from helpers.errors import InputError, listing
from helpers.evaluation.splits import Splitter, date_order
from helpers.formats.cells import as_numbers, as_yes_no
from helpers.models.fitting import Split

LAYER = "expression"
SETS = TRAINING, EVALUATION, VALIDATION = ("training", "evaluation", "validation")
ROLES = {
    "date": "date or year of surgery",
    "grade": "histologic grade: 1, 2 or 3",
    "deep_invasion": "invasion of half the myometrium or more: yes or no",
    "histology": "histologic type; only the endometrioid are analysed",
    "nodes_examined": "number of lymph nodes examined; a patient with none is excluded",
    "set": "training, evaluation or validation; without it, thirds by date",
}
RISK_FACTORS = ("grade_3", "deep_invasion")
_REQUIRED = ("date", "grade", "deep_invasion")
_DESCRIBED = ("age", "stage", "grade", "deep_invasion", "tumour_size_cm", "nodes_examined")


def eligible(cohort: Cohort) -> Cohort:
    """Dated, endometrioid patients with examined nodes and expression, each placed in a set."""
    if not isinstance(cohort.outcome, Binary):
        raise InputError("This study needs a yes-or-no outcome: whether any node was positive.")
    if lacking := [role for role in _REQUIRED if role not in cohort.clinical]:
        raise InputError(
            f"This study cannot do without {listing(lacking)}: the date forms the sets, and grade "
            "and invasion are the rule to beat. Without them, use `compendium analyse`."
        )
    if "histology" in cohort.clinical:
        histology = cohort.column("histology").astype(str).str.strip().str.casefold()
        cohort = cohort.exclude(~histology.str.startswith("endometrioid"), "Not endometrioid")
    if "nodes_examined" in cohort.clinical:
        none = as_numbers(cohort.column("nodes_examined"), cohort.name) == 0
        cohort = cohort.exclude(none, "No nodes examined")
    assayed = cohort.patients.isin(cohort.layer(LAYER).values.index)
    cohort = cohort.exclude(~assayed, "No expression data")
    cohort = cohort.exclude(cohort.column("date").isna(), "No date")
    grade = as_numbers(cohort.column("grade"), cohort.name)
    if len(odd := grade[grade.notna() & ~grade.isin([1, 2, 3])]):
        raise InputError(f"Grade is 1, 2 or 3, not {listing(odd.unique())}. Correct the table.")
    clinical = cohort.clinical.assign(
        set=_sets(cohort.clinical),
        grade=grade,
        grade_3=(grade == 3).astype(float).mask(grade.isna()),
        deep_invasion=as_yes_no(cohort.column("deep_invasion"), cohort.name),
    )
    if empty := [name for name in SETS if (clinical["set"] == name).sum() < 2]:
        raise InputError(f"{cohort.name} leaves under 2 eligible patients in {listing(empty)}.")
    return replace(cohort, clinical=clinical)


def _sets(clinical: pd.DataFrame) -> pd.Categorical:
    if "set" not in clinical:
        thirds = len(SETS) * date_order(clinical["date"]) // max(len(clinical), 1)
        return pd.Categorical.from_codes(thirds, SETS)
    given = clinical["set"].astype(str).str.casefold()
    if len(odd := given[~given.isin(SETS)]):
        raise InputError(f"A set is one of {listing(SETS)}, not {listing(odd.unique())}.")
    return pd.Categorical(given, SETS)


def characteristics(cohort: Cohort) -> pd.DataFrame:
    """The columns of the paper's Table 1 that the cohort has, as a reader would name them."""
    table = cohort.clinical.filter(_DESCRIBED).assign(
        grade=cohort.column("grade").map({1: "1", 2: "2", 3: "3"}),
        deep_invasion=cohort.column("deep_invasion").map({0: "no", 1: "yes"}),
        nodes=np.where(cohort.outcome.y, "positive", "negative"),
    )
    return table.rename(columns=lambda name: name.replace("_", " "))


def clinically_high_risk(cohort: Cohort) -> np.ndarray:
    """The clinical rule: not known to be both below grade 3 and without deep invasion."""
    return (cohort.clinical[list(RISK_FACTORS)] != 0).any(axis="columns").to_numpy()


def in_first_set(clinical: pd.DataFrame) -> np.ndarray:
    """Of the patients that a model learns from, those who play the paper's training set.

    The rest play its evaluation set. A resampled training set is halved by date.
    """
    if not (clinical["set"] == VALIDATION).any():
        return (clinical["set"] == TRAINING).to_numpy()
    return date_order(clinical["date"]) < len(clinical) / 2


@dataclass(frozen=True)
class PaperSets(Splitter):
    """Learn from the training and evaluation sets, and score the named ones."""

    scored: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"the paper's design, scoring {' and '.join(self.scored)}"

    def draw(
        self, clinical: pd.DataFrame, outcome: Outcome, n_development: int, rng: np.random.Generator
    ) -> list[Split]:
        sets = clinical["set"]
        return [Split(np.flatnonzero(sets != VALIDATION), np.flatnonzero(sets.isin(self.scored)))]
