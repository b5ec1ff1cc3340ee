"""A fitted equation, applied to its own and to other series."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.classes import Calls
from helpers.models.fitted import Fitted
from helpers.models.freezing import freeze
from helpers.models.frozen import FrozenModel
from helpers.models.multinomial import Problem, separates
from helpers.models.steps import indicators
from helpers.studies.ihc.cases import Cases, classes_of, with_merged
from helpers.studies.ihc.paper import CONFIDENT, STAINS
from helpers.studies.ihc.steps import Eliminate, marker_name


@dataclass(frozen=True, eq=False)
class Equation:
    """A fit to the whole of `cohort`, in which the subtypes in `merged` are one class."""

    fitted: Fitted
    cohort: Cohort
    merged: tuple[str, ...] = ()

    @property
    def panel(self) -> tuple[str, ...]:
        return tuple(map(marker_name, self.fitted.inputs[0].output.names))

    @property
    def meets_bar(self) -> bool:
        return self.fitted.part(Eliminate).learned.details["meets_bar"]

    @cached_property
    def separates(self) -> bool:
        """Whether, without the penalty, some coefficient would be infinite."""
        scores = self.fitted.inputs[0].output
        values = indicators(scores).apply(scores).values
        return separates(Problem.of(values, self.cohort.outcome.strata, 0.0))

    def empty_cells(self) -> list[str]:
        """The scores that a whole subtype lacks. Each is enough to separate the classes."""
        scores, outcome = self.fitted.inputs[0].output, classes_of(self.cohort)
        return [
            f"no {outcome.labels[code]} case is {marker_name(name)} {scores.levels[name][level]}"
            for code in np.unique(outcome.codes)
            for name, column in zip(scores.names, scores.values.T.astype(int), strict=True)
            for level in np.setdiff1d(column, column[outcome.codes == code])
        ]

    @cached_property
    def path(self) -> pd.DataFrame:
        """The elimination carried on to one marker, by the number of markers left."""
        part, outcome = self.fitted.part(Eliminate), classes_of(self.cohort)
        assert isinstance(part.recipe.step, Eliminate)
        present = [outcome.labels[code] for code in np.unique(outcome.codes)]
        rows = {
            len(stage.markers): (stage.removed, stage.likelihood_ratio, stage.df or np.nan, *aucs)
            for stage, aucs in part.recipe.step.stages(part.inputs[0].output, outcome)
        }
        columns = ["removed", "likelihood ratio", "df", *present]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("markers")

    @property
    def aucs(self) -> pd.DataFrame:
        """Each subtype's apparent AUC along the path."""
        return self.path.iloc[:, 3:]

    def last_standing(self, n_markers: int) -> set[str]:
        """The markers that are left when the path reaches this many."""
        candidates = set(self.cohort.layer(STAINS).values.columns)
        return candidates - set(self.path.loc[self.path.index >= n_markers, "removed"])

    @cached_property
    def _frozen(self) -> FrozenModel:
        return freeze(self.fitted, self.cohort, study="ihc", performance={})

    def calls(self, cohort: Cohort) -> Calls:
        truth = classes_of(with_merged(cohort, self.merged))
        predicted = self._frozen.predict(cohort.layer(STAINS).values)
        return Calls(truth, predicted[[f"probability_{k}" for k in truth.labels]].to_numpy())

    def name_cases(self, stains: pd.DataFrame) -> pd.Series:
        return self._frozen.predict(stains)["predicted"]


def apply_all(equations: Mapping[str, Equation], cases: Cases) -> dict[tuple[str, str], Calls]:
    """Each equation's calls in each series."""
    return {
        (name, series): equation.calls(cohort)
        for name, equation in equations.items()
        for series, cohort in cases.series.items()
    }


def agreement(
    equations: Mapping[str, Equation], calls: Mapping[tuple[str, str], Calls]
) -> pd.DataFrame:
    """A row for each equation in each series, marked apparent where it was fitted."""
    table = pd.DataFrame([own.summary(CONFIDENT) for own in calls.values()])
    fitted_there = [equations[name].cohort.name == series for name, series in calls]
    table.insert(0, "estimate", np.where(fitted_there, "apparent", "external"))
    return table.set_axis(pd.MultiIndex.from_tuples(list(calls), names=["equation", "series"]))


def outside_calls(equations: Mapping[str, Equation], cases: Cases) -> pd.DataFrame:
    """How many cases of each diagnosis outside the subtypes are called each subtype."""
    tables = {
        name: pd.crosstab(
            cases.outside.to_numpy(), equation.name_cases(cases.outside_stains).to_numpy()
        )
        for name, equation in equations.items()
    }
    table = pd.concat(tables, names=["equation", "diagnosis"]).fillna(0).astype(int)
    return table.rename_axis(columns=None)


def agreement_metrics(table: pd.DataFrame) -> dict[str, float]:
    """The entries of `agreement` for metrics.json."""
    keys = {"kappa": "kappa", "kappa SE": "kappa.se", "accuracy if confident": "confident_accuracy"}
    return {
        f"equation.{equation}.on.{series}.{key}".replace(" ", "_"): row[column]
        for (equation, series), row in table.iterrows()
        for column, key in keys.items()
    }
