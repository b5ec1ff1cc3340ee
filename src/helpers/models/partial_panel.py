"""Prediction from part of a panel of scored stains, and the choice of the next stain.

The classifier's probabilities are averaged over the results that the missing stains could have.
Each result is weighted by its chance given the stains that were done, under a mixture in which
stains are independent within a class. Stains are taken to be missing for no reason that the
known ones do not show.
"""

from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import entr, softmax

from helpers.cohorts.outcomes import Classes
from helpers.errors import InputError, listing, suggest
from helpers.models.fitted import Fitted
from helpers.models.transforms import settled

MAX_COMBINATIONS = 100_000
#: Added to every count, so that no result is impossible in a small class (Jeffreys' prior).
PSEUDO_COUNT = 0.5


@dataclass(frozen=True, eq=False)
class Outlook:
    """One case's class probabilities, and the bits that each stain is expected to add."""

    probabilities: np.ndarray
    #: NaN for a stain that was done.
    information: np.ndarray

    @property
    def next_stain(self) -> int:
        return int(np.nanargmax(settled(self.information)))


@dataclass(frozen=True, eq=False)
class PartialPanel:
    """For each stain, arrays of its levels × classes."""

    stains: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    labels: tuple[str, ...]
    intercepts: np.ndarray
    weights: tuple[np.ndarray, ...]
    log_shares: np.ndarray
    log_rates: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, fitted: Fitted, outcome: Classes, train: np.ndarray | None = None) -> Self:
        """From a recipe that ends in a `Multinomial` of categories, and the patients it saw."""
        train = fitted.patients if train is None else train
        scores, codes = fitted.inputs[0].output_for(train), outcome.codes[train]
        levels = tuple(scores.levels[name] for name in scores.names)
        intercepts = fitted.learned.apply(scores.holding(np.zeros((1, len(levels))))).values[0]
        weights, log_rates = [], []
        for stain, named in enumerate(levels):
            alone = np.zeros((len(named), len(levels)))
            alone[:, stain] = range(len(named))
            weights.append(fitted.learned.apply(scores.holding(alone)).values - intercepts)
            counts = np.full((len(named), len(outcome.labels)), PSEUDO_COUNT)
            np.add.at(counts, (scores.values[:, stain].astype(int), codes), 1)
            log_rates.append(np.log(counts / counts.sum(axis=0)))
        sizes = np.bincount(codes, minlength=len(outcome.labels)) + PSEUDO_COUNT
        stains = tuple(name.split(":", 1)[-1] for name in scores.names)
        return cls(
            stains,
            levels,
            outcome.labels,
            intercepts,
            tuple(weights),
            np.log(sizes),
            tuple(log_rates),
        )

    def outlook(self, scores: np.ndarray) -> Outlook:
        """For one case: each stain's place in its levels, or NaN where it is missing."""
        missing = np.flatnonzero(np.isnan(scores))
        if prod(len(self.levels[stain]) for stain in missing) > MAX_COMBINATIONS:
            raise InputError(
                f"{len(missing)} missing stains have over {MAX_COMBINATIONS:,} possible results. "
                "Give more stains, or use a smaller panel."
            )
        predictors, log_chances = self.intercepts, self.log_shares
        for stain in np.flatnonzero(~np.isnan(scores)):
            predictors = predictors + self.weights[stain][int(scores[stain])]
            log_chances = log_chances + self.log_rates[stain][int(scores[stain])]
        for stain in missing:  # each adds an axis of its levels, before that of the classes
            predictors = predictors[..., None, :] + self.weights[stain]
            log_chances = log_chances[..., None, :] + self.log_rates[stain]
        joint = softmax(log_chances).sum(axis=-1, keepdims=True) * softmax(predictors, axis=-1)
        axes = tuple(range(len(missing)))
        probabilities = joint.sum(axis=axes)
        information = np.full(len(scores), np.nan)
        for axis, stain in enumerate(missing):
            pair = joint.sum(axis=axes[:axis] + axes[axis + 1 :])
            shared = entr(probabilities).sum() + entr(pair.sum(axis=1)).sum() - entr(pair).sum()
            information[stain] = shared / np.log(2)
        return Outlook(probabilities, information)

    def advise(self, cases: dict[str, dict[str, str]]) -> pd.DataFrame:
        """Probabilities and the best next stain for cases such as `{"A": {"WT1": "positive"}}`."""
        rows = []
        for done in cases.values():
            outlook = self.outlook(self._scores(done))
            row: dict[str, object] = dict(zip(self.labels, outlook.probabilities, strict=True))
            if len(done) < len(self.stains):
                best = outlook.next_stain
                row |= {"next stain": self.stains[best], "expected bits": outlook.information[best]}
            rows.append(row)
        return pd.DataFrame(rows, pd.Index(list(cases), name="case"))

    def first_steps(self) -> pd.DataFrame:
        """The advice before any stain, and after each result of the best first stain."""
        first = self.outlook(self._scores({})).next_stain
        name = self.stains[first]
        after = {f"{name} {level}": {name: level} for level in self.levels[first]}
        return self.advise({"No stain yet": {}, **after})

    def _scores(self, done: dict[str, str]) -> np.ndarray:
        scores = np.full(len(self.stains), np.nan)
        for name, level in done.items():
            if name not in self.stains:
                raise InputError(f"The panel has no stain {name!r}. {suggest(name, self.stains)}")
            stain = self.stains.index(name)
            if level not in self.levels[stain]:
                raise InputError(f"{name} cannot be {level!r}. Give {listing(self.levels[stain])}.")
            scores[stain] = self.levels[stain].index(level)
        return scores
