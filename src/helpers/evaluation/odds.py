"""Odds ratios, for describing a cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.evaluation.intervals import Interval, t_interval
from helpers.models.regression import fit_logistic

FIRTH = "Firth's penalised estimate, as the terms separate the outcomes"


def odds_ratios(event: np.ndarray, terms: pd.DataFrame) -> dict[str, Interval]:
    """One logistic model of numeric terms on the complete cases, with Wald intervals and p-values.

    A constant or redundant term is not estimable. Under separation `covers` is `FIRTH`.
    """
    ratios = dict.fromkeys(terms.columns, Interval(np.nan, np.nan, np.nan))
    complete = terms.notna().all(axis="columns").to_numpy()
    if len(np.unique(event[complete])) < 2:
        return ratios
    fit = fit_logistic(terms[complete].to_numpy(dtype=float), event[complete])
    for name, coefficient, error in zip(terms, fit.coefficients, fit.errors, strict=True):
        if not np.isnan(error):
            log = t_interval(coefficient, error, np.inf, covers=FIRTH if fit.separated else "")
            estimate, low, high = np.exp([log.estimate, log.low, log.high])
            ratios[name] = replace(log, estimate=estimate, low=low, high=high)
    return ratios
