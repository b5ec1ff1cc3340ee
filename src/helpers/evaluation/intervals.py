"""Estimates with intervals, each of which says what it covers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy import special

ProportionMethod = Literal["exact", "wilson", "wilsoncc"]

#: Beyond this many patients the jackknife leaves out groups, so that its cost stays linear.
JACKKNIFE_GROUPS = 300


@dataclass(frozen=True)
class Interval:
    """An estimate and its limits. `f"{interval:.2f}"` gives "0.61 (0.55 to 0.67)"."""

    estimate: float
    low: float
    high: float
    level: float = 0.95
    covers: str = ""
    #: The two-sided p-value against no effect, where one applies.
    p: float = np.nan

    def __format__(self, spec: str) -> str:
        if np.isnan(self.estimate):
            return "not estimable"
        estimate, low, high = (format(x, spec or ".3f") for x in self._numbers)
        return estimate if np.isnan(self.low) else f"{estimate} ({low} to {high})"

    @property
    def _numbers(self) -> tuple[float, float, float]:
        return self.estimate, self.low, self.high

    def metrics(self, key: str) -> dict[str, float]:
        """The entries for metrics.json; what is undefined has none."""
        keys = (key, f"{key}.low", f"{key}.high", f"{key}.p")
        numbers = zip(keys, (*self._numbers, self.p), strict=True)
        return {name: float(number) for name, number in numbers if np.isfinite(number)}

    def clipped(self, lowest: float, highest: float) -> Self:
        low, high = np.clip([self.low, self.high], lowest, highest)
        return replace(self, low=float(low), high=float(high))


def t_interval(
    estimate: float, error: float, df: float, *, covers: str, null: float = 0.0, level: float = 0.95
) -> Interval:
    """The Student interval for an estimate with this standard error."""
    if df < 1 or np.isnan(error):
        return Interval(estimate, np.nan, np.nan, level, covers)
    half = special.stdtrit(df, (1 + level) / 2) * error
    gap = abs(estimate - null)
    p = 2 * special.stdtr(df, -gap / error) if error > 0 else float(gap == 0)
    return Interval(estimate, estimate - half, estimate + half, level, covers, float(p))


def unanimous_interval(
    estimate: float, n: int, limits: tuple[float, float], *, covers: str, null: float
) -> Interval:
    """The 95% interval of a mean within `limits`, when `n` independent trials all gave one value.

    Clopper and Pearson's bound says how large a share of trials may yet give another, and that
    share is put at either limit.
    """
    lowest, highest = limits
    unseen = 1 - proportion_interval(n, n).low
    low, high = (estimate + unseen * (limit - estimate) for limit in limits)
    farthest = lowest if null < estimate else highest
    p = min(2 * ((null - farthest) / (estimate - farthest)) ** n, 1.0)
    return Interval(estimate, low, high, covers=covers, p=p)


def resampling_error(values: np.ndarray, test_to_train: float, unseen: float = 0.0) -> float:
    """The standard error of a mean over splits that share their patients.

    More splits cannot remove the luck of the cohort: Nadeau and Bengio (Machine Learning
    2003;52:239) keep a share of the splits' variance equal to the ratio of test to training size.
    That counts a patient's luck once, when tested. The same luck also shapes the models that score
    the others, which doubles the variance when the signal is weak, so we double theirs.
    """
    if len(values) < 2:
        return np.nan
    return float(np.sqrt(2 * (1 / len(values) + test_to_train) * (values.var(ddof=1) + unseen)))


def jackknife_error(statistic: Callable[[np.ndarray], float], strata: np.ndarray) -> float:
    """The standard error of a statistic, which is given a mask of the patients to keep."""
    n_groups = min(len(strata), JACKKNIFE_GROUPS)
    groups = np.empty(len(strata), dtype=np.intp)
    groups[np.argsort(strata, kind="stable")] = np.arange(len(strata)) % n_groups
    without = np.array([statistic(groups != group) for group in range(n_groups)])
    return float(np.sqrt((n_groups - 1) * without.var())) if n_groups else np.nan


def proportion_interval(
    successes: int, trials: int, *, level: float = 0.95, method: ProportionMethod = "exact"
) -> Interval:
    """Clopper and Pearson's interval, or Wilson's with or without continuity correction."""
    from scipy.stats import binomtest

    if not trials:
        return Interval(np.nan, np.nan, np.nan, level)
    low, high = binomtest(int(successes), int(trials)).proportion_ci(level, method)
    return Interval(successes / trials, float(low), float(high), level)


def p_text(p: float) -> str:
    """A p-value for a sentence or a label: "p = 0.032", "p < 0.001"."""
    if p != p:
        return "p undefined"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
