"""The step that fits one linear predictor a class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import log_softmax

from helpers.cohorts.outcomes import Classes
from helpers.models.folds import stratified_folds
from helpers.models.multinomial import Problem, solve
from helpers.models.recipe import Learned, Step, Training
from helpers.models.steps import complete_values, indicators
from helpers.models.transforms import Linear, settled

#: A normal prior with a standard deviation of 3.2 on each log odds: it keeps a separated fit
#: finite, and moves any other little.
WEAK_PENALTY = 0.1
#: The intercept of a class that no training patient has, which is then never called.
NEVER = -1e3


@dataclass(frozen=True)
class Multinomial(Step):
    """Ridge multinomial regression. Categories become indicators; numbers are taken unscaled.

    A penalty multiplies half the squared weights, against the summed log likelihood. Of several
    `penalties`, the one with the least cross-validated deviance is used. `factors` multiplies
    it for the named columns, with their indicators: `(("stage", 0),)` leaves stage as good as
    unpenalised, with only the weak penalty that keeps it finite. Details: `penalty`.
    """

    penalties: tuple[float, ...] = (WEAK_PENALTY,)
    factors: tuple[tuple[str, float], ...] = ()
    folds: int = 5
    kind: ClassVar[str] = "fitting"

    def fit(self, training: Training) -> Learned:
        outcome, table = training.outcome_as(Classes), training.table
        encoding = (indicators(table),) if table.levels.keys() & set(table.names) else ()
        encoded = Learned(encoding).apply(table)
        values, factors = complete_values(encoded), self._factors(encoded.names)
        ridge = _Ridge(values, factors, floor=min(WEAK_PENALTY, *self.penalties))
        penalty = self._chosen_penalty(ridge, outcome, training.rng)
        (weights,), converged = ridge.path(outcome, np.arange(len(outcome)), [penalty])
        linear = Linear(ridge.on_columns(weights[1:]), weights[0], outcome.labels)
        return Learned((*encoding, linear), {"penalty": penalty, "converged": converged})

    def _factors(self, names: np.ndarray) -> np.ndarray:
        factors = np.ones(len(names))
        for column, factor in self.factors:
            factors[[name == column or name.startswith(f"{column}=") for name in names]] = factor
        return factors

    def _chosen_penalty(self, ridge: "_Ridge", outcome: Classes, rng: np.random.Generator) -> float:
        penalties = sorted(self.penalties, reverse=True)
        if len(penalties) == 1 or outcome.n_scarce < 2:
            return penalties[0]
        folds = stratified_folds(outcome.codes, min(self.folds, outcome.n_scarce), rng)
        deviance = np.zeros(len(penalties))
        for fold in range(folds.max() + 1):
            path, _ = ridge.path(outcome, np.flatnonzero(folds != fold), penalties)
            # A class that only the fold has says nothing about the penalty.
            test = np.flatnonzero(
                (folds == fold) & np.isin(outcome.codes, outcome.codes[folds != fold])
            )
            logs = log_softmax(ridge.values[test] @ path[:, 1:] + path[:, :1], axis=2)
            deviance -= 2 * logs[:, np.arange(len(test)), outcome.codes[test]].sum(axis=1)
        return penalties[int(settled(deviance).argmin())]


class _Ridge:
    """The columns to fit. Penalised ones that outnumber the patients are rotated into as many
    as there are patients, which changes no prediction and no penalty."""

    def __init__(self, values: np.ndarray, factors: np.ndarray, floor: float) -> None:
        self.values, self._factors, self._floor = values, factors, floor
        self._penalised = factors > 0
        self._basis = None
        if self._penalised.sum() > len(values):
            roots = np.sqrt(factors[self._penalised])
            scaled = values[:, self._penalised] / roots
            sizes, axes = np.linalg.eigh(scaled @ scaled.T)
            real = sizes > 1e-10 * sizes.max()
            lengths, axes = np.sqrt(sizes[real]), axes[:, real]
            self._basis = scaled.T @ (axes / lengths) / roots[:, None]
            self.values = np.hstack([axes * lengths, values[:, ~self._penalised]])
            self._factors = np.append(np.ones(len(lengths)), factors[~self._penalised])

    def path(
        self, outcome: Classes, rows: np.ndarray, penalties: list[float]
    ) -> tuple[np.ndarray, bool]:
        """Penalties × terms × classes, each fit starting from the last; whether all converged."""
        codes = outcome.codes[rows]
        path = np.zeros((len(penalties), 1 + self.values.shape[1], len(outcome.labels)))
        path[:, 0] = NEVER
        present, start, converged = np.unique(codes), None, True
        if len(present) == 1:
            path[:, 0, present] = 0
            return path, True
        for weights, penalty in zip(path, penalties, strict=True):
            each = np.where(self._factors > 0, penalty * self._factors, self._floor)
            solution = solve(Problem.of(self.values[rows], codes, each), start)
            weights[:, present], start = solution.coefficients, solution.theta
            converged &= solution.converged
        return path, converged

    def on_columns(self, weights: np.ndarray) -> np.ndarray:
        """Weights of `values` as weights of the columns that were given."""
        if self._basis is None:
            return weights
        restored = np.empty((len(self._penalised), weights.shape[1]))
        rotated, free = np.split(weights, [self._basis.shape[1]])
        restored[self._penalised], restored[~self._penalised] = self._basis @ rotated, free
        return restored
