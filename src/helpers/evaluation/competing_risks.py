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

    if not events_of(outcome, cause).any():
        raise InputError(f"No patient's follow-up ended in {cause!r}. Choose another cause.")
    if len(incomplete := covariates.columns[covariates.isna().any()]):
        raise InputError(f"{listing(incomplete)} is missing for a patient. Leave them out.")
    table = pd.DataFrame(np.nan, covariates.columns.rename("term"), ["coef", "se"])
    varying = covariates.loc[:, covariates.nunique() > 1].astype(float)
    if varying.shape[1]:
        model = FineGrayRegression(
            cause=1 + outcome.causes.index(cause), robust_se=True, max_iter=50
        )
        model.fit((varying - varying.mean()).to_numpy(), time=outcome.time, event=outcome.cause)
        if not model.converged_:
            raise InputError(
                f"The Fine-Gray model of {listing(varying)} did not converge. "
                "Remove terms that repeat each other or that separate the outcomes."
            )
        table.loc[varying.columns] = np.column_stack([model.coef_, model.se_])
    coef, se = table["coef"], table["se"]
    margin = norm.ppf(0.975) * se
    return table.assign(
        hazard_ratio=np.exp(coef),
        low=np.exp(coef - margin),
        high=np.exp(coef + margin),
        p=2 * norm.sf((coef / se).abs()),
    )
