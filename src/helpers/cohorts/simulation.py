"""Building blocks of simulated cohorts.

Everything is drawn from explicit factors, never through a matrix decomposition, whose signs
differ between processors.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd


def patient_ids(n_patients: int, prefix: str = "SIM") -> pd.Index:
    return pd.Index([f"{prefix}-{i:04d}" for i in range(1, n_patients + 1)], name="patient")


def feature_names(n_features: int, prefix: str) -> pd.Index:
    return pd.Index([f"{prefix}{i:05d}" for i in range(1, n_features + 1)])


def correlated_features(
    rng: np.random.Generator, factors: np.ndarray, n_features: int, *, correlation: float = 0.3
) -> np.ndarray:
    """Standard normal features in modules: feature j follows factor j modulo their number.

    `factors` is patients × modules, standard normal; `correlation` holds within a module.
    """
    features = rng.standard_normal((len(factors), n_features))
    features *= np.sqrt(1 - correlation)
    features += np.sqrt(correlation) * factors[:, np.arange(n_features) % factors.shape[1]]
    return features


def draw_levels(
    rng: np.random.Generator, shares: Mapping[str, float], n_patients: int
) -> pd.Categorical:
    """Levels drawn in proportion to `shares`, which may be counts."""
    weights = np.array(list(shares.values()), dtype=float)
    codes = rng.choice(len(weights), size=n_patients, p=weights / weights.sum())
    return pd.Categorical.from_codes(codes, categories=list(shares))


def draw_cases(rng: np.random.Generator, log_odds: np.ndarray, n_cases: int) -> np.ndarray:
    """A logistic outcome with exactly `n_cases` cases: those with the highest liability."""
    liability = log_odds + rng.logistic(size=len(log_odds))
    return liability >= np.sort(liability)[-n_cases]


def draw_times(rng: np.random.Generator, log_hazard: np.ndarray, median: float) -> np.ndarray:
    """Exponential event times, whose median is `median` where the log hazard ratio is zero."""
    return rng.exponential(median / np.log(2) * np.exp(-log_hazard))


def with_missing(rng: np.random.Generator, column: pd.Series, n_missing: int) -> pd.Series:
    """The column with `n_missing` values lost completely at random."""
    return column.mask(rng.permutation(len(column)) < n_missing)
