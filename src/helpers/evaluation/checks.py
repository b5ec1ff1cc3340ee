"""Checks before fitting: what would make a result wrong, or hard to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Classes, Outcome, Survival
from helpers.errors import InputError, listing
from helpers.evaluation.disguise import (
    association_p,
    disguise,
    gives_away,
    is_identifier,
    sounds_later,
)
from helpers.evaluation.duplicates import REASON
from helpers.evaluation.intervals import p_text

#: A batch or a gap is tied to the outcome below this p-value, over all that are tested.
TIED = 0.01
#: Of more numeric columns than this, only as many of the likeliest are examined one by one.
EXAMINED, EXAMINED_IN_LAYER = 60, 12

DISGUISE = "Outcome in disguise"
DUPLICATES = "Duplicate patients"
BATCH = "Batch, site or date tied to the outcome"
MISSING = "Missing values tied to the outcome"
CONSTANT = "Constant, and passed over"
SEPARATING = "Separates the outcomes; the penalty keeps the fit finite"
UNUSED = "Level without patients, passed over"
COLLINEAR = "Collinear; the penalty shares out their weight"
CHECKS = (DISGUISE, DUPLICATES, BATCH, MISSING, CONSTANT, SEPARATING, UNUSED, COLLINEAR)


@dataclass(frozen=True)
class Finding:
    check: str
    subject: str
    detail: str = ""
    stops: bool = False

    def __str__(self) -> str:
        return f"{self.subject!r} ({self.detail})" if self.detail else repr(self.subject)


@dataclass(frozen=True)
class Checks:
    cohort: str
    findings: tuple[Finding, ...]

    def subjects(self, check: str) -> list[str]:
        return [finding.subject for finding in self.findings if finding.check == check]

    def summary(self, limit: int = 8) -> pd.Series:
        """A row a check, with its first findings."""
        rows = {}
        for check in CHECKS:
            found = [str(finding) for finding in self.findings if finding.check == check]
            rest = [f"and {len(found) - limit:,} more"] if len(found) > limit else []
            rows[check] = "; ".join(found[:limit] + rest) or "none found"
        return pd.Series(rows, name="found").rename_axis("check")

    def table(self) -> pd.DataFrame:
        """A row a finding."""
        return pd.DataFrame(map(vars, self.findings), columns=["check", "subject", "detail"])

    def require_clean(self) -> None:
        if stopping := [finding for finding in self.findings if finding.stops]:
            rest = f"\n  and {len(stopping) - 12:,} more" if len(stopping) > 12 else ""
            lines = "".join(f"\n  {f.subject!r}: {f.detail}." for f in stopping[:12])
            raise InputError(
                f"{self.cohort} holds what looks like the outcome in disguise, so nothing was "
                f"fitted.{lines}{rest}\nLeave each out with --drop COLUMN or, if it is known when "
                "the prediction is made, keep it with --allow COLUMN. In a cohort file, the keys "
                "are `drop` and `allow`. To drop a layer's feature, remove it from its file."
            )


def check_cohort(cohort: Cohort, columns: Sequence[str], layers: Sequence[str] = ()) -> Checks:
    """Check these candidate predictors, and the cohort's batch, site and date."""
    table = cohort.clinical[list(columns)]
    findings = [*_duplicates(cohort), *_design(cohort), *_columns(cohort, table)]
    for name in layers:
        findings += _layer(cohort, name)
    return Checks(cohort.name, tuple(findings))


def constant_columns(table: pd.DataFrame) -> pd.Index:
    numbers = table.select_dtypes("number")
    varies = pd.concat([numbers.max() > numbers.min(), table.drop(columns=numbers).nunique() > 1])
    return table.columns[~varies[table.columns].to_numpy(dtype=bool)]


def _duplicates(cohort: Cohort) -> Iterator[Finding]:
    for each in (cohort, *cohort.validation.values()):
        if count := dict(each.flow.exclusions).get(REASON):
            yield Finding(DUPLICATES, each.name, f"{count:,} left out")


def _design(cohort: Cohort) -> Iterator[Finding]:
    names = dict.fromkeys(cohort.design.values())
    for name in names:
        column = cohort.column(name)
        known = column.notna().to_numpy()
        if column.dtype.kind == "M":
            column = column.rank()
        p = association_p(column[known], cohort.outcome.take(known)) if known.any() else 1.0
        if reason := gives_away(column, cohort.outcome):
            yield _disguised(cohort, name, f"{reason}, so the model may only be telling its groups")
        if reason or p * len(names) < TIED:
            yield Finding(BATCH, name, p_text(p))


def _columns(cohort: Cohort, table: pd.DataFrame) -> Iterator[Finding]:
    outcome, n_tried = cohort.outcome, table.shape[1]
    constant = constant_columns(table)
    yield from (Finding(CONSTANT, name) for name in constant)
    # One value and gaps, as in a column of ticks, may still be the outcome.
    table = table.drop(columns=constant[table[constant].notna().all()])
    numbers = table.select_dtypes("number")
    passed = numbers.columns.difference(_likeliest(numbers, outcome, EXAMINED))
    examined = table.drop(columns=[name for name in passed if not sounds_later(name)])
    n_gappy = int(table.isna().any().sum())
    usable = [name for name, column in examined.items() if not is_identifier(column)]
    for name, column in examined.items():
        # An identifier is no predictor, but one that holds the class is worth stopping for.
        # What looks like a running number may be a rank, which the user can name as a predictor.
        may_predict = name in usable or name in numbers
        if reason := (disguise if may_predict else gives_away)(column, outcome, n_tried):
            yield _disguised(cohort, name, reason)
        if name in usable:
            yield from _gaps(name, column.isna(), outcome, n_gappy)
            yield from _levels(column, outcome)
    if not len(passed):
        yield from _collinear(table[usable])


def _layer(cohort: Cohort, name: str) -> Iterator[Finding]:
    values = cohort.layer(name).values
    assayed = cohort.patients.isin(values.index)
    yield from layer_gaps(cohort, name)
    outcome = cohort.outcome.take(assayed)
    yield from (Finding(CONSTANT, f"{name}:{feature}") for feature in constant_columns(values))
    n_gappy = int(values.isna().any().sum())
    for feature in _likeliest(values, outcome, EXAMINED_IN_LAYER):
        column, label = values[feature], f"{name}:{feature}"
        yield from _gaps(label, column.isna(), outcome, n_gappy)
        if reason := gives_away(column, outcome, values.shape[1]):
            # A measured feature may separate the classes. A copy of the outcome is no measurement.
            is_copy = "follow-up" in reason or column.nunique() == len({*outcome.strata})
            yield _disguised(cohort, label, reason) if is_copy else Finding(SEPARATING, label)


def _disguised(cohort: Cohort, name: str, reason: str) -> Finding:
    if name in cohort.allowed:
        return Finding(DISGUISE, name, f"{reason}; allowed by you, and a penalty keeps it finite")
    return Finding(DISGUISE, name, reason, stops=True)


def _likeliest(numbers: pd.DataFrame, outcome: Outcome, limit: int) -> pd.Index:
    """The columns whose values or gaps correlate best with the outcome."""
    if numbers.shape[1] <= limit:
        return numbers.columns
    targets = pd.get_dummies(outcome.strata).to_numpy(dtype=float)
    if isinstance(outcome, Survival):
        targets = np.column_stack([targets, outcome.time])
    values = numbers.to_numpy(dtype=float, na_value=np.nan)
    gaps = np.isnan(values)
    matrices = [values]
    if gaps.any():
        means = values.sum(axis=0, where=~gaps) / (~gaps).sum(axis=0).clip(min=1)
        matrices = [np.where(gaps, means, values), gaps]
    strength = np.max([np.abs(_unit(targets).T @ _unit(m)).max(axis=0) for m in matrices], axis=0)
    return numbers.columns[np.sort(np.argsort(-strength.round(8), kind="stable")[:limit])]


def _unit(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred)).clip(min=1e-300)
    return centred


def layer_gaps(cohort: Cohort, name: str) -> list[Finding]:
    """A finding, if lacking the layer is tied to the outcome."""
    lacking = pd.Series(~cohort.patients.isin(cohort.layer(name).values.index))
    return list(_gaps(f"the layer {name}", lacking, cohort.outcome, len(cohort.layers)))


def _gaps(name: str, missing: pd.Series, outcome: Outcome, n_tested: int) -> Iterator[Finding]:
    # With a handful of gaps the test's p-values are too small.
    if min(missing.sum(), (~missing).sum()) >= 5:
        p = association_p(missing, outcome)
        if p * n_tested < TIED:
            yield Finding(MISSING, name, f"{missing.sum():,} missing, {p_text(p)}")


def _levels(column: pd.Series, outcome: Outcome) -> Iterator[Finding]:
    is_number = pd.api.types.is_numeric_dtype(column)
    if is_number and column.nunique() > 2:
        return
    for level in pd.Categorical(column).categories:
        strata = {*outcome.strata[(column == level).to_numpy()]}
        label = f"{column.name}={format(level, 'g') if is_number else level}"
        if not strata:
            yield Finding(UNUSED, label)
        elif strata == {0} if isinstance(outcome, Survival) else len(strata) == 1:
            yield Finding(SEPARATING, label, "one class" if isinstance(outcome, Classes) else "")


def _collinear(table: pd.DataFrame) -> Iterator[Finding]:
    if table.empty:
        return
    terms = pd.get_dummies(table, prefix_sep="=", drop_first=True, dtype=float).astype(float)
    terms = terms.drop(columns=constant_columns(terms))
    if 1 < terms.shape[1] < len(terms):
        unit = _unit(terms.fillna(terms.mean()).to_numpy())
        involved = np.abs(null_space(unit.T @ unit, rcond=1e-8)).sum(axis=1) > 1e-3
        if involved.any():
            yield Finding(COLLINEAR, listing(terms.columns[involved]).replace("'", ""))
