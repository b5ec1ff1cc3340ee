"""Elastic-net paths for the training sets of one table, which share one standardised copy of it."""

import numpy as np
from numpy.typing import ArrayLike

from helpers.errors import InputError
from helpers.models.kernels.design import standardise
from helpers.models.kernels.likelihoods import BINOMIAL, Likelihood
from helpers.models.kernels.newton import Problem
from helpers.models.kernels.path import FAILED, HELD_OUT_LOSS, LOSS, Trace, extend_path
from helpers.models.response import Response, feature_matrix, require_finite

N_LAMBDAS = 100
#: No KKT condition is breached by more, for standardised features and the mean log likelihood.
#: The solver tightens it as a fit nears separation.
TOLERANCE = 1e-6
#: A lasso weight that keeps a feature out of the model.
_BARRED = 1e30
#: A standardised feature with less variance than this in a training set is constant there.
_NO_VARIANCE = 1e-12
#: As in glmnet, ridge takes the penalties of this l1 ratio, since none makes it empty.
_SMALLEST_L1_RATIO = 1e-3
#: The active features that a factor first has room for. Rows of a power of 2 would clash in cache.
_FIRST_ROOM = 136


class Design:
    """The features and outcome as the solver takes them.

    Training set `k` leaves out fold `k`, and the last leaves out nobody. The last of the `columns`
    is the intercept, which the Cox model is barred from using.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        ties: str,
        folds: ArrayLike | None,
        penalty_factor: ArrayLike | None,
        offset: ArrayLike | None,
    ) -> None:
        response = Response.of(y, ties)
        n, padded = len(response.order), len(response.event)
        X = feature_matrix(X, n)
        p = X.shape[1]
        self.n_patients, self.n_features = n, p
        self.everyone = response.likelihood()
        self.is_binomial = response.family == BINOMIAL
        self.offset = np.zeros(padded)
        if offset is not None:
            offset = _numbers(offset, n, "offset", "patient")
            self.offset = response.arrange(offset if self.is_binomial else offset - offset.mean())

        codes = np.zeros(n, np.int64) if folds is None else _fold_codes(folds, n)[response.order]
        self.columns, self.rows = np.empty((p + 1, padded)), np.empty((n, p + 1), np.float32)
        self.columns[:, n:] = 0
        self.columns[p] = self.everyone.included
        self.rows[:, p] = 1
        self.mean, self.scale, outside = standardise(
            X, response.order, codes, self.columns, self.rows
        )
        require_finite(self.mean)

        n_folds = 0 if folds is None else len(outside)
        included = np.zeros((n_folds + 1, padded))
        included[:, :n] = codes != np.arange(n_folds + 1)[:, None] if n_folds else 1
        self.models = [*map(response.likelihood, included[:-1]), self.everyone]
        self.sizes = included.sum(axis=1)
        self.n_events = included @ response.event

        # Scaling a feature's penalty by its SD in a training set standardises it there.
        variances = np.ones((n_folds + 1, p + 1))
        variances[:-1, :p], variances[-1, :p] = outside[:n_folds], self.scale > 0
        self.usable = variances > _NO_VARIANCE
        self.usable[:, p] = self.is_binomial
        sds = np.sqrt(np.where(self.usable, variances, 1.0))
        self.factors = np.append(_penalty_factors(penalty_factor, p), 0.0)
        self.lasso_weights = self.sizes[:, None] * self.factors * sds
        self.ridge_weights = self.lasso_weights * sds
        self.strictness = 1 / (TOLERANCE * self.sizes[:, None] * sds)

    def problem(self, k: int, l1_ratio: float, allowed: np.ndarray | bool = True) -> Problem:
        """Training set `k`, with only the `allowed` columns."""
        l1 = np.where(self.usable[k] & allowed, l1_ratio * self.lasso_weights[k], _BARRED)
        l2 = (1 - l1_ratio) * self.ridge_weights[k]
        return Problem(self.columns, self.offset, self.models[k], l1, l2, self.strictness[k])

    def null_fit(self, allowed: np.ndarray) -> "Solver":
        """The unpenalised fit of the `allowed` columns to every patient."""
        solver = Solver(self.problem(-1, 1.0, allowed), self.rows, self.everyone, np.ones(1))
        solver.extend(1)
        return solver

    def original_scale(self, solution: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients and intercepts for the features as given. A Cox model's intercept is 0."""
        coef = solution[..., :-1] * self.scale
        return coef, (solution[..., -1] - coef @ self.mean) * self.is_binomial


class Solver:
    """One path, solved only as far as has been asked."""

    def __init__(
        self,
        problem: Problem,
        rows: np.ndarray,
        everyone: Likelihood,
        lambdas: np.ndarray,
        *,
        null_loss: float = 0.0,
        may_level_off: bool = False,
    ) -> None:
        """With a `null_loss`, the path ends once it explains nearly all of that."""
        p, n = problem.columns.shape
        self.trace = Trace(
            recent=np.zeros((3, p)),
            residual=np.empty(n),
            measures=np.zeros((3, len(lambdas))),
            starts=np.zeros(len(lambdas) + 1, np.int64),
            features=np.empty(len(lambdas) * p, np.uint32),
            values=np.empty(len(lambdas) * p),
            counts=np.zeros(3, np.int64),
            factor=np.empty((min(p, _FIRST_ROOM),) * 2),
            frozen=np.empty((4, n)),
        )
        self._data, self._lambdas = (problem, rows, everyone), lambdas
        self._end_rule = (null_loss, may_level_off)
        self.solved, self.ended = 0, False

    def extend(self, stop: int) -> None:
        """Solve the first `stop` penalties, unless the path ends sooner."""
        while self.solved < stop and not self.ended:
            self.solved, self.ended = extend_path(
                *self._data, self.trace, self._lambdas, self.solved, stop, *self._end_rule
            )
            if self.ended:  # the last solution stands for all that would follow
                measures = self.trace.measures
                measures[:, self.solved :] = measures[:, self.solved - 1, None]
            elif self.solved < stop:
                room = min(2 * len(self.trace.factor) + 8, self.trace.recent.shape[1])
                self.trace = self.trace._replace(
                    counts=np.zeros(3, np.int64), factor=np.empty((room, room))
                )

    def solution(self, k: int) -> np.ndarray:
        """The weights of the design's columns at penalty `k`."""
        k = min(k, self.solved - 1)
        span = slice(self.trace.starts[k], self.trace.starts[k + 1])
        solution = np.zeros(self.trace.recent.shape[1])
        solution[self.trace.features[span]] = self.trace.values[span]
        return solution

    @property
    def loss(self) -> np.ndarray:
        return self.trace.measures[LOSS]

    @property
    def held_out_loss(self) -> np.ndarray:
        return self.trace.measures[HELD_OUT_LOSS]

    @property
    def converged(self) -> bool:
        return not np.count_nonzero(self.trace.measures[FAILED])


class WideRidgeSolver(Solver):
    """Ridge with more features than patients, solved in the span of the patients.

    The penalty is the same in any orthonormal basis, and the solution lies in that span.
    """

    def __init__(self, problem: Problem, everyone: Likelihood, lambdas: np.ndarray) -> None:
        usable, training = problem.l1 == 0, problem.model.included > 0
        self._columns, self._free = problem.columns, np.flatnonzero(usable & (problem.l2 == 0))
        penalised = usable & (problem.l2 > 0)
        self._inverse_l2 = np.divide(1, problem.l2, np.zeros(len(usable)), where=penalised)
        whitened = problem.columns * np.sqrt(self._inverse_l2)[:, None]
        gram = (whitened.T @ whitened)[training]
        variances, axes = np.linalg.eigh(gram[:, training])
        kept = variances > 1e-12 * variances[-1]
        # The divisor gives the new features a ridge weight of the training set's size, as before.
        size = np.count_nonzero(training)
        self._training, self._basis = training, axes[:, kept] / np.sqrt(variances[kept] / size)
        columns = np.vstack([self._basis.T @ gram, problem.columns[self._free]])
        l2 = np.append(np.full(kept.sum(), float(size)), np.zeros(len(self._free)))
        strictness = np.full(len(l2), 1 / (TOLERANCE * size))
        rotated = Problem(columns, problem.offset, problem.model, 0 * l2, l2, strictness)
        super().__init__(rotated, columns.T.astype(np.float32, order="C"), everyone, lambdas)

    def solution(self, k: int) -> np.ndarray:
        on_axes, on_free = np.split(super().solution(k), [self._basis.shape[1]])
        by_patient = np.zeros(len(self._training))
        by_patient[self._training] = self._basis @ on_axes
        solution = self._inverse_l2 * (self._columns @ by_patient)
        solution[self._free] = on_free
        return solution


class Net:
    """The paths of a design, for any l1 ratio."""

    def __init__(self, design: Design) -> None:
        self.design = design
        intercept = np.arange(design.n_features + 1) == design.n_features
        free, null = design.factors == 0, design.null_fit(intercept)
        self._null_loss = float(null.loss[0])
        # glmnet starts a ridge path without regard to the unpenalised features.
        self._ridge_start = self._lasso_start = self._emptying_penalty(null)
        if np.count_nonzero(free) > 1:
            self._lasso_start = self._emptying_penalty(design.null_fit(free))

    def _emptying_penalty(self, null: Solver) -> float:
        """The least lasso penalty at which no penalised feature would join this fit."""
        design, penalised = self.design, self.design.factors > 0
        scores = np.abs(design.columns @ null.trace.residual)[penalised]
        return (scores / design.factors[penalised]).max(initial=0) / design.n_patients

    def lambdas(self, l1_ratio: float) -> np.ndarray:
        """glmnet's penalties: even on the log scale, down from the least that admits no feature."""
        start = self._lasso_start if l1_ratio else self._ridge_start
        if start < TOLERANCE:
            return np.ones(1)
        depth = 0.01 if self.design.n_patients < self.design.n_features else 1e-4
        first = start / max(l1_ratio, _SMALLEST_L1_RATIO)
        return first * depth ** (np.arange(N_LAMBDAS) / (N_LAMBDAS - 1))

    def solver(self, k: int, l1_ratio: float, lambdas: np.ndarray, *, may_end: bool) -> Solver:
        """The path of training set `k`. Only the last set's, -1, may end by levelling off."""
        design = self.design
        problem = design.problem(k, l1_ratio)
        if l1_ratio == 0 and design.n_features > design.n_patients:
            return WideRidgeSolver(problem, design.everyone, lambdas)
        share = design.sizes[k] / design.n_patients
        return Solver(
            problem,
            design.rows,
            design.everyone,
            lambdas,
            null_loss=self._null_loss * share if may_end else 0.0,
            may_level_off=k == -1,
        )


def _numbers(values: ArrayLike, length: int, name: str, unit: str) -> np.ndarray:
    numbers = np.asarray(values, dtype=float)
    if numbers.shape != (length,) or not np.isfinite(numbers).all():
        raise InputError(f"`{name}` needs {length} finite numbers, one for each {unit}.")
    return numbers


def _penalty_factors(penalty_factor: ArrayLike | None, p: int) -> np.ndarray:
    """The factors scaled to a mean of 1, as in glmnet."""
    if penalty_factor is None:
        return np.ones(p)
    factors = _numbers(penalty_factor, p, "penalty_factor", "feature")
    if (factors < 0).any():
        raise InputError(f"`penalty_factor` holds {factors.min()}. Use 0 (no penalty) or more.")
    return factors / factors.mean() if factors.any() else factors


def _fold_codes(folds: ArrayLike, n: int) -> np.ndarray:
    """The folds renumbered from 0, in ascending order."""
    labels, codes = np.unique(_numbers(folds, n, "folds", "patient"), return_inverse=True)
    if len(labels) < 2:
        raise InputError("`folds` puts every patient in one fold. Use at least 2.")
    return codes
