"""Weighting patients by the inverse of their chance of being uncensored."""

from dataclasses import dataclass

import numpy as np

from helpers.cohorts.outcomes import Survival


@dataclass(frozen=True, eq=False)
class Censoring:
    """The distribution of censoring, with ties treated as in `riskRegression::Score`."""

    outcome: Survival
    times: np.ndarray
    n_censored: np.ndarray
    n_followed: np.ndarray
    #: The chance of getting past none, one, two... of `times`.
    uncensored: np.ndarray

    @classmethod
    def of(cls, outcome: Survival) -> "Censoring":
        times, censored = np.unique(outcome.time[~outcome.event], return_counts=True)
        ordered = np.sort(outcome.time)
        followed = len(ordered) - np.searchsorted(ordered, times, side="left")
        later = len(ordered) - np.searchsorted(ordered, times, side="right")
        # A patient with an event at one of these times was not at risk of being censored at it.
        uncensored = np.append(1, np.cumprod(later / (later + censored)))
        return cls(outcome, times, censored, followed, uncensored)

    def passed(self, horizon: float) -> np.ndarray:
        """How many of `times` each patient had to get past for their state to be known."""
        return np.where(
            self.outcome.time <= horizon,
            np.searchsorted(self.times, self.outcome.time, side="left"),
            np.searchsorted(self.times, horizon, side="right"),
        )

    def weights(self, horizon: float) -> np.ndarray:
        """One over the chance of a known state at the horizon; zero where it is unknown."""
        known = self.outcome.event | (self.outcome.time > horizon)
        return known / self.uncensored[self.passed(horizon)]

    def influence(self, pull: np.ndarray, passed: np.ndarray) -> np.ndarray:
        """Each patient's effect on the AUC through the weights, which they help to estimate."""
        by_passed = np.bincount(passed, pull, minlength=len(self.times) + 1)
        effect = (pull.sum() - by_passed.cumsum()[:-1]) / self.n_followed
        reached = np.searchsorted(self.times, self.outcome.time, side="right")
        expected = np.append(0, np.cumsum(effect * self.n_censored / self.n_followed))
        return ~self.outcome.event * np.append(0, effect)[reached] - expected[reached]
