"""Kaplan-Meier curves, log-rank tests and plain Cox models, for describing groups."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.exceptions import ConvergenceError
from lifelines.statistics import proportional_hazard_test
from lifelines.utils import median_survival_times
from numpy.typing import ArrayLike
from statsmodels.duration.survfunc import survdiff

from helpers.cohorts.outcomes import Survival
from helpers.evaluation.intervals import Interval

_NOT_ESTIMABLE = Interval(np.nan, np.nan, np.nan)
#: lifelines' own stopping rule leaves errors in the third decimal of a hazard ratio, and its own
#: first step can overshoot for good when a small group is at very high risk.
_TIGHT = {"precision": 1e-13, "r_precision": 0.0, "step_size": 0.5}
#: A standardised term's standard error passes this only as its coefficient heads for infinity.
_DIVERGED = 100


@dataclass(frozen=True, eq=False)
class Curve:
    """One group's estimate: `steps` has the columns survival, low and high, indexed by time."""

    outcome: Survival
    entry: np.ndarray | None
    steps: pd.DataFrame
    #: Infinite where it is not reached.
    median: Interval

    def at_risk(self, time: float) -> int:
        entered = True if self.entry is None else (self.entry < time) | (self.entry == 0)
        return int((entered & (self.outcome.time >= time)).sum())

    @property
    def median_text(self) -> str:
        limits = (self.median.estimate, self.median.low, self.median.high)
        median, low, high = (f"{x:,.4g}" if np.isfinite(x) else "not reached" for x in limits)
        return f"{median} ({low} to {high})"


@dataclass(frozen=True, eq=False)
class SurvivalByGroup:
    """Curves by group. The hazard ratio is the second group's to the first, if there are two."""

    curves: Mapping[str, Curve]
    hazard_ratio: Interval
    log_rank_p: float

    def table(self) -> pd.DataFrame:
        rows = {
            name: {
                "patients": len(curve.outcome),
                "events": curve.outcome.n_events,
                f"median, {curve.outcome.unit} (95% CI)": curve.median_text,
            }
            for name, curve in self.curves.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("group")


def kaplan_meier(outcome: Survival, entry: np.ndarray | None = None) -> Curve:
    """The product-limit estimate, with 95% limits on the log-log scale."""
    entered = None
    if entry is not None:
        # lifelines refuses a spell with nobody at risk. Moving each entry back to the last event
        # before it closes such spells, and changes no event's risk set.
        events = np.unique([0, *outcome.time[outcome.event]])
        entered = events[events.searchsorted(entry, side="right") - 1]
    fit = KaplanMeierFitter().fit(outcome.time, outcome.event, entry=entered)
    steps = pd.concat([fit.survival_function_, fit.confidence_interval_], axis="columns")
    low, high = median_survival_times(fit.confidence_interval_).iloc[0]
    median = Interval(fit.median_survival_time_, low, high)
    return Curve(outcome, entry, steps.set_axis(["survival", "low", "high"], axis=1), median)


def risk_groups(high_risk: ArrayLike) -> pd.Categorical:
    return pd.Categorical.from_codes(np.asarray(high_risk, dtype=int), ["Low risk", "High risk"])


def survival_by_group(
    outcome: Survival, groups: ArrayLike, entry: np.ndarray | None = None
) -> SurvivalByGroup:
    """Compare groups, in the order of their categories. A patient without a group is left out.

    The test and the interval treat the groups as fixed in advance. Groups that were learned
    from these patients, even by cross-validation, need a permutation test.
    """
    levels = pd.Categorical(groups).remove_unused_categories()
    codes, grouped = levels.codes, levels.codes >= 0

    def of(rows: np.ndarray) -> tuple[Survival, np.ndarray | None]:
        return outcome.take(rows), None if entry is None else entry[rows]

    curves = {str(name): kaplan_meier(*of(codes == i)) for i, name in enumerate(levels.categories)}
    (compared, entered), codes = of(grouped), codes[grouped]
    hazard_ratio = _NOT_ESTIMABLE
    if len(curves) == 2:
        (hazard_ratio,) = hazard_ratios(compared, pd.DataFrame({"group": codes}), entered).values()
    return SurvivalByGroup(curves, hazard_ratio, _log_rank_p(compared, codes, entered))


def _log_rank_p(outcome: Survival, codes: np.ndarray, entry: np.ndarray | None) -> float:
    if len(np.unique(codes)) < 2:
        return np.nan
    try:
        return float(survdiff(outcome.time, outcome.event.astype(int), codes, entry=entry)[1])
    except np.linalg.LinAlgError:  # no event happened while two groups were at risk
        return np.nan


def hazard_ratios(
    outcome: Survival, terms: pd.DataFrame, entry: np.ndarray | None = None
) -> dict[str, Interval]:
    """One Cox model of numeric terms (Efron's ties), with Wald intervals and p-values.

    A term is not estimable if it is constant, or if its likelihood has no finite maximum.
    """
    ratios = dict.fromkeys(terms.columns, _NOT_ESTIMABLE)
    varying = terms.loc[:, terms.nunique() > 1].astype(float)
    if varying.empty or not outcome.n_events:
        return ratios
    spreads = varying.std().to_numpy()
    fit, _ = _fit_cox(outcome, varying.to_numpy() / spreads, entry)
    if fit is None:
        return ratios
    summary = fit.summary.set_axis(varying.columns)
    limits = summary[["coef", "coef lower 95%", "coef upper 95%"]].div(spreads, axis="index")
    for name in summary.index[summary["se(coef)"] < _DIVERGED]:
        estimate, low, high = np.exp(limits.loc[name])
        ratios[name] = Interval(estimate, low, high, p=summary.at[name, "p"])
    return ratios


def proportional_hazards_p(outcome: Survival, score: np.ndarray) -> float:
    """Grambsch and Therneau's test that a score's hazard ratio holds over the ranks of time."""
    if not np.ptp(score) or outcome.n_events < 3:
        return np.nan
    fit, frame = _fit_cox(outcome, score[:, None] / score.std())
    return np.nan if fit is None else proportional_hazard_test(fit, frame).p_value.item()


def _fit_cox(
    outcome: Survival, standardised: np.ndarray, entry: np.ndarray | None = None
) -> tuple[CoxPHFitter | None, pd.DataFrame]:
    # Numbered, so that no term's name can clash with those of the outcome.
    frame = pd.DataFrame(standardised).add_prefix("term")
    frame = frame.assign(time=outcome.time, event=outcome.event)
    entry_col = None if entry is None else "entry"
    if entry_col:
        frame[entry_col] = entry
    with warnings.catch_warnings():
        # lifelines also warns where the maximum is finite, as when a whole group has the event.
        warnings.simplefilter("ignore")
        try:
            fit = CoxPHFitter().fit(frame, "time", "event", entry_col=entry_col, fit_options=_TIGHT)
        except ConvergenceError:
            return None, frame
    return fit, frame
