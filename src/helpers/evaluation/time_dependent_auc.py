"""Time-dependent AUC with competing risks (Blanche, Dartigues and Jacqmin-Gadda, Stat Med 2013).

At a horizon, the cases are those who have had the event of interest and the controls are all
others whose state is known, including those who had a competing event. Each is weighted by the
inverse of their Kaplan-Meier chance of being uncensored. Intervals come from the influence
function and treat the scores as fixed: they do not cover the fitting of the model.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm

from helpers.cohorts.outcomes import Survival
from helpers.errors import InputError, listing
from helpers.evaluation.censoring import Censoring
from helpers.evaluation.competing_risks import events_of
from helpers.models.transforms import settled


@dataclass(frozen=True, eq=False)
class TimeDependentAuc:
    """`auc` is scores × horizons; `influence` has a further axis for the patients."""

    scores: tuple[str, ...]
    horizons: tuple[float, ...]
    auc: np.ndarray
    influence: np.ndarray

    def table(self) -> pd.DataFrame:
        """Each score's AUC at each horizon, with a 95% interval."""
        index = pd.MultiIndex.from_product([self.scores, self.horizons], names=["score", "horizon"])
        influence = self.influence.reshape(len(index), -1)
        return _with_interval("auc", self.auc.ravel(), influence, index).clip(0, 1)

    def means(self) -> pd.DataFrame:
        """Each score's AUC averaged over the horizons, with a 95% interval."""
        index = pd.Index(self.scores, name="score")
        means = _with_interval("auc", self.auc.mean(axis=1), self.influence.mean(axis=1), index)
        return means.clip(0, 1)

    def difference(self, score: str, reference: str) -> pd.DataFrame:
        """The paired test of `score` minus `reference`, at each horizon and for their `mean`."""
        first, second = self.scores.index(score), self.scores.index(reference)
        gap, influence = (held[first] - held[second] for held in (self.auc, self.influence))
        table = _with_interval(
            "difference",
            np.append(gap, gap.mean()),
            np.vstack([influence, influence.mean(axis=0)]),
            pd.Index([*self.horizons, "mean"], name="horizon"),
        )
        # Scores that rank the patients alike differ by nothing, with no error.
        z = (table["difference"] / table["se"]).fillna(0)
        return table.assign(p=2 * norm.sf(z.abs()))


def time_dependent_auc(
    outcome: Survival, scores: pd.DataFrame, horizons: Sequence[float], *, cause: str | None = None
) -> TimeDependentAuc:
    """The AUC of each column of `scores` (higher is higher risk) for `cause`, or for any event."""
    if len(incomplete := scores.columns[scores.isna().any()]):
        raise InputError(f"Score {listing(incomplete)} is missing for a patient. Leave them out.")
    time, of_interest = outcome.time, events_of(outcome, cause)
    censoring = Censoring.of(outcome)
    auc = np.empty((scores.shape[1], len(horizons)))
    influence = np.empty((*auc.shape, len(time)))
    for column, horizon in enumerate(horizons):
        ended = time <= horizon
        is_case = ended & of_interest
        if ended.all() or not is_case.any():
            raise InputError(
                f"An AUC at {horizon:g} {outcome.unit} needs an event by then and a patient "
                "followed for longer. Choose a horizon within the follow-up."
            )
        passed, weight = censoring.passed(horizon), censoring.weights(horizon)
        for row, score in enumerate(settled(scores.to_numpy(dtype=float)).T):
            auc[row, column], pull = _weighted_auc(score, weight * is_case, weight * ~is_case)
            influence[row, column] = len(time) * (pull + censoring.influence(pull, passed))
    return TimeDependentAuc(tuple(scores.columns), tuple(horizons), auc, influence)


def _weighted_auc(
    score: np.ndarray, cases: np.ndarray, controls: np.ndarray
) -> tuple[float, np.ndarray]:
    """The AUC, and its derivative with respect to the log of each patient's weight."""
    rank = np.unique(score, return_inverse=True)[1]
    cases, controls = cases / cases.sum(), controls / controls.sum()

    def share_below(weights: np.ndarray) -> np.ndarray:
        at_rank = np.bincount(rank, weights)
        return (at_rank.cumsum() - at_rank / 2)[rank]

    controls_below, cases_above = share_below(controls), 1 - share_below(cases)
    auc = float(cases @ controls_below)
    return auc, cases * (controls_below - auc) + controls * (cases_above - auc)


def _with_interval(
    name: str, estimate: np.ndarray, influence: np.ndarray, index: pd.Index
) -> pd.DataFrame:
    se = influence.std(axis=1, ddof=1) / np.sqrt(influence.shape[1])
    margin = norm.ppf(0.975) * se
    columns = {name: estimate, "se": se, "low": estimate - margin, "high": estimate + margin}
    return pd.DataFrame(columns, index)
