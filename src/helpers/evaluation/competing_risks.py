"""The risk of one kind of event when another can come first."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import norm

from helpers.cohorts.outcomes import CompetingRisks, Survival
from helpers.errors import InputError, listing, suggest


def events_of(outcome: Survival, cause: str | None) -> np.ndarray:
    """Marks the patients whose follow-up ended in `cause`, or in any event if that is None."""
    if cause is None:
        return outcome.event
    if not isinstance(outcome, CompetingRisks):
        raise InputError(f"The outcome {outcome.name!r} names no causes. Declare competing risks.")
    if cause not in outcome.causes:
        raise InputError(f"The outcome has no cause {cause!r}. {suggest(cause, outcome.causes)}")
    return outcome.cause == 1 + outcome.causes.index(cause)


def cumulative_incidence(
    outcome: CompetingRisks, times: Sequence[float] | None = None
) -> pd.DataFrame:
    """The chance of each cause by each time (by default 0 and every follow-up time).

    `incidence` and `se` are Aalen and Johansen's, as in `cmprsk::cuminc`. `naive` is one minus
    Kaplan-Meier with the other causes censored, which overstates the risk. All are missing
    beyond the last follow-up.
    """
    from comprisk import CumulativeIncidence

    at = np.union1d(0, outcome.time) if times is None else np.asarray(times, dtype=float)

    def estimate(events: np.ndarray, code: int) -> tuple[np.ndarray, np.ndarray]:
        fitted = CumulativeIncidence(cause_codes=[code]).fit(outcome.time, events)
        return fitted.curves_[None, code].evaluate(at)

    curves = {}
    for code, cause in enumerate(outcome.causes, start=1):
        incidence, variance = estimate(outcome.cause, code)
        naive, _ = estimate(np.where(outcome.cause == code, code, 0), code)
        curve = pd.DataFrame({"incidence": incidence, "se": np.sqrt(variance), "naive": naive}, at)
        curve[at > outcome.time.max()] = np.nan
        curves[cause] = curve
    return pd.concat(curves, names=["cause", "time"])


def fine_gray(outcome: CompetingRisks, covariates: pd.DataFrame, cause: str) -> pd.DataFrame:
    """Subdistribution hazard ratios with sandwich 95% intervals, as in `cmprsk::crr`.

    A constant covariate, such as the score of an empty model, has a row of missing values.
    """
    from comprisk import FineGrayRegression

    of_interest = events_of(outcome, cause)
    if not of_interest.any():
        raise InputError(f"No patient's follow-up ended in {cause!r}. Choose another cause.")
    if len(incomplete := covariates.columns[covariates.isna().any()]):
        raise InputError(f"{listing(incomplete)} is missing for a patient. Leave them out.")
    table = pd.DataFrame(np.nan, covariates.columns.rename("term"), ["coef", "se"])
    varying = covariates.loc[:, covariates.nunique() > 1].astype(float)
    if varying.shape[1]:
        centred = (varying - varying.mean()).to_numpy()
        model = FineGrayRegression(cause=1 + outcome.causes.index(cause), max_iter=50)
        model.fit(centred, time=outcome.time, event=outcome.cause)
        if not model.converged_:
            raise InputError(
                f"The Fine-Gray model of {listing(varying)} did not converge. "
                "Remove terms that repeat each other or that separate the outcomes."
            )
        # comprisk's own sandwich takes the censoring weights as known, and can be too narrow.
        influence = _score_residuals(outcome, of_interest, centred, model.coef_) @ model.var_
        table.loc[varying.columns] = np.column_stack(
            [model.coef_, np.linalg.norm(influence, axis=0)]
        )
    coef, se = table["coef"], table["se"]
    margin = norm.ppf(0.975) * se
    return table.assign(
        hazard_ratio=np.exp(coef),
        low=np.exp(coef - margin),
        high=np.exp(coef + margin),
        p=2 * norm.sf((coef / se).abs()),
    )


def _score_residuals(
    outcome: Survival, of_interest: np.ndarray, x: np.ndarray, coef: np.ndarray
) -> np.ndarray:
    """Each patient's part in the score: η + ψ of Fine and Gray (JASA 1999;94:496).

    After a competing event a patient stays at risk, weighted by their chance of being uncensored.
    """
    at = np.unique(outcome.time, return_inverse=True)[1]
    case, censored = of_interest[:, None], ~outcome.event[:, None]

    def by_time(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(at, column) for column in values.T])

    def from_then(sums: np.ndarray) -> np.ndarray:
        return sums[::-1].cumsum(axis=0)[::-1]

    def weighted_deviation(of_patients: np.ndarray, of_times: np.ndarray) -> np.ndarray:
        """Σ risk × hazard × (x - mean x), from sums whose first column lacks the x."""
        return of_patients[:, 1:] * of_times[:, :1] - of_patients[:, :1] * of_times[:, 1:]

    followed = from_then(by_time(np.ones(case.shape)))
    censoring = by_time(censored) / followed
    uncensored = np.append(1, np.cumprod(1 - censoring)[:-1])[:, None]
    risk = np.exp(x @ coef)[:, None] * np.column_stack([np.ones(len(x)), x])
    lingering = (~case & ~censored) * risk / uncensored[at]
    lingering_before = by_time(lingering).cumsum(axis=0) - by_time(lingering)
    risk_set = from_then(by_time(risk)) + uncensored * lingering_before
    means = risk_set / risk_set[:, :1]
    hazard = means * by_time(case) / risk_set[:, :1]
    remaining = from_then(uncensored * hazard)

    own = (
        case * (x - means[at, 1:])
        - weighted_deviation(risk, hazard.cumsum(axis=0)[at])
        - weighted_deviation(lingering, (remaining - uncensored * hazard)[at])
    )
    effect = weighted_deviation(lingering_before, remaining) / followed
    return own + censored * effect[at] - (effect * censoring).cumsum(axis=0)[at]
