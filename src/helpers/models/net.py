"""Elastic-net logistic and Cox regression, with glmnet's conventions.

The objective, for features standardised to a variance of 1 (divisor n), is

    -log likelihood / n + lambda * sum(factor * (l1_ratio * |b| + (1 - l1_ratio) * b**2 / 2))

`y` is an array of zeros and ones, or a record array with the fields `event` and `time`.
Coefficients come back on the scale of the features as given, and a higher score is a higher risk.
A constant feature gets no weight. Under the lasso, the first of equal columns takes all of theirs.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from helpers.errors import InputError, suggest
from helpers.models.paths import Design, Net, Solver

RULES = ("min", "1se")
#: Cross-validated deviances closer than this are tied, and the larger penalty wins.
_TIE = 1e-8
#: With `early_stop`, the folds advance this many penalties between looks at the curve.
_STRIDE = 5
#: A table with no more values than this gets its whole path, which costs less than the looks.
_SMALL_TABLE = 20_000
#: The curve has turned when its least value is this many penalties back, and it has since risen
#: by this many standard errors of the rise.
_PATIENCE, _CLEAR_RISE = 10, 2.0


@dataclass(frozen=True, eq=False)
class Path:
    """A model for each penalty: `coefs` is penalties by features. Cox intercepts are 0."""

    lambdas: np.ndarray
    coefs: np.ndarray
    intercepts: np.ndarray
    #: Whether every model meets its KKT conditions.
    converged: bool


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The held-out deviance along a path, for each patient (binomial) or each event (Cox).

    A `rule` is "min", the penalty with the least deviance, or "1se", the largest penalty within
    one standard error of that.
    """

    l1_ratio: float
    lambdas: np.ndarray
    cv_mean: np.ndarray
    cv_se: np.ndarray
    #: Whether every fit, in every fold, meets its KKT conditions.
    converged: bool
    #: By rule: coefficients and intercepts, with a row for each fold kept and a last for all data.
    _fits: dict[str, tuple[np.ndarray, np.ndarray]] = field(repr=False)

    def index(self, rule: str = "min") -> int:
        """The position in `lambdas` of the penalty that the rule chooses."""
        return _choose(self.cv_mean, self.cv_se, check_rule(rule))

    def coef(self, rule: str = "min") -> np.ndarray:
        return self._fits[check_rule(rule)][0][-1]

    def intercept(self, rule: str = "min") -> float:
        return float(self._fits[check_rule(rule)][1][-1])

    def fold_coef(self, rule: str = "min") -> np.ndarray:
        """Folds by features: the fit that left out each fold, in ascending order of fold."""
        return self._of_folds(rule)[0]

    def fold_intercept(self, rule: str = "min") -> np.ndarray:
        return self._of_folds(rule)[1]

    def _of_folds(self, rule: str) -> tuple[np.ndarray, np.ndarray]:
        coefs, intercepts = self._fits[check_rule(rule)]
        if len(coefs) == 1:
            raise InputError("The folds' fits were not kept. Cross-validate with keep_folds=True.")
        return coefs[:-1], intercepts[:-1]


def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    l1_ratio: float = 1.0,
    ties: str = "efron",
    penalty_factor: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    lambdas: ArrayLike | None = None,
) -> Path:
    """Fit a model at each of a falling sequence of penalties.

    By default these are glmnet's 100, and as there the path ends early once the deviance explained
    stops growing. A `penalty_factor` of 0 leaves a feature unpenalised.
    """
    _check_l1_ratio(l1_ratio)
    net = Net(Design(X, y, ties=ties, folds=None, penalty_factor=penalty_factor, offset=offset))
    grid = net.lambdas(l1_ratio) if lambdas is None else _check_lambdas(lambdas)
    solver = net.solver(-1, l1_ratio, grid, may_end=lambdas is None)
    solver.extend(len(grid))
    solutions = np.array([solver.solution(k) for k in range(solver.solved)])
    return Path(grid[: solver.solved], *net.design.original_scale(solutions), solver.converged)


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    *,
    folds: ArrayLike,
    l1_ratio: float = 1.0,
    ties: str = "efron",
    penalty_factor: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    keep_folds: bool = False,
    early_stop: bool = False,
) -> CrossValidation:
    """Choose the penalty by cross-validated deviance; `folds` holds a fold number for each row.

    Each training set is standardised by itself and fitted at the penalties of the whole data. The
    Cox deviance is the grouped one, with folds weighted by their events as in glmnet 4.1, so a
    fold without events has no say. `early_stop` ends the path of a large table once the curve has
    clearly turned.
    """
    return cross_validate_grid(
        X,
        y,
        l1_ratios=[l1_ratio],
        folds=folds,
        ties=ties,
        penalty_factor=penalty_factor,
        offset=offset,
        keep_folds=keep_folds,
        early_stop=early_stop,
    )[0]


def cross_validate_grid(
    X: ArrayLike,
    y: ArrayLike,
    *,
    l1_ratios: Iterable[float],
    folds: ArrayLike,
    ties: str = "efron",
    penalty_factor: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    keep_folds: bool = False,
    early_stop: bool = False,
) -> list[CrossValidation]:
    """`cross_validate` for each l1 ratio, on the same folds, so that their curves compare."""
    ratios = [_check_l1_ratio(ratio) for ratio in l1_ratios]
    if not ratios:
        raise InputError("No l1 ratio was given. Choose from 0 (ridge) to 1 (lasso).")
    net = Net(Design(X, y, ties=ties, folds=folds, penalty_factor=penalty_factor, offset=offset))
    return [_cross_validate(net, ratio, keep_folds, early_stop) for ratio in ratios]


def best_of(curves: Sequence[CrossValidation]) -> CrossValidation:
    """The curve that reaches the least deviance; of those that tie, the first."""
    least = np.array([curve.cv_mean.min() for curve in curves])
    return curves[_first_least(least)]


def check_rule(rule: str) -> str:
    if rule not in RULES:
        raise InputError(f"There is no penalty rule called {rule!r}. {suggest(str(rule), RULES)}")
    return rule


def _cross_validate(
    net: Net, l1_ratio: float, keep_folds: bool, early_stop: bool
) -> CrossValidation:
    design, lambdas = net.design, net.lambdas(l1_ratio)
    counts = design.sizes if design.is_binomial else design.n_events
    weights = counts[-1] - counts[:-1]
    whole = net.solver(-1, l1_ratio, lambdas, may_end=True)
    folds = [net.solver(k, l1_ratio, lambdas, may_end=True) for k in range(len(weights))]

    if early_stop and design.n_patients * design.n_features > _SMALL_TABLE:
        deviances = _until_turned(design, whole, folds, weights)
    else:
        whole.extend(len(lambdas))
        deviances = _deviances(folds, weights, whole.solved)
    mean, se = _mean_and_se(deviances, weights[weights > 0])
    whole.extend(_choose(mean, se, "min") + 1)
    if whole.ended:
        mean, se = mean[: whole.solved], se[: whole.solved]

    kept, fits = [*folds, whole] if keep_folds else [whole], {}
    for rule in RULES:
        k = _choose(mean, se, rule)
        fits[rule] = design.original_scale(np.array([solver.solution(k) for solver in kept]))
    converged = all(solver.converged for solver in [*folds, whole])
    return CrossValidation(l1_ratio, lambdas[: len(mean)], mean, se, converged, fits)


def _deviances(folds: list[Solver], weights: np.ndarray, stop: int) -> np.ndarray:
    """Folds by penalties: the held-out deviance for each unit of weight, in folds that have any."""
    for fold in folds:
        fold.extend(stop)
    losses = np.array([fold.held_out_loss for fold in folds])[:, :stop]
    return 2 * losses[weights > 0] / weights[weights > 0, None]


def _mean_and_se(by_fold: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = weights / max(weights.sum(), 1)
    mean = shares @ by_fold
    return mean, np.sqrt(shares @ (by_fold - mean) ** 2 / max(len(weights) - 1, 1))


def _until_turned(
    design: Design, whole: Solver, folds: list[Solver], weights: np.ndarray
) -> np.ndarray:
    """The `_deviances`, as far as the first look at which their curve has clearly turned."""
    counted, best, n_lambdas = weights[weights > 0], 0, len(whole.loss)
    for stop in range(_STRIDE, n_lambdas, _STRIDE):
        if stop <= best + _PATIENCE:
            continue  # too soon to tell
        if 2 * design.n_features < design.n_patients:  # cheap, and likely to level off first
            whole.extend(stop)
        if whole.ended:
            return _deviances(folds, weights, whole.solved)
        deviances = _deviances(folds, weights, stop)
        best = _first_least(counted @ deviances / max(counted.sum(), 1))
        if stop > best + _PATIENCE:
            rise, se = _mean_and_se(deviances[:, -1] - deviances[:, best], counted)
            if rise > _CLEAR_RISE * se + _TIE:
                return deviances
    return _deviances(folds, weights, n_lambdas)


def _first_least(deviances: np.ndarray) -> int:
    return int((deviances <= deviances.min() + _TIE).argmax())


def _choose(mean: np.ndarray, se: np.ndarray, rule: str) -> int:
    best = _first_least(mean)
    return int(best if rule == "min" else (mean <= mean[best] + se[best] + _TIE).argmax())


def _check_l1_ratio(l1_ratio: float) -> float:
    if not 0 <= l1_ratio <= 1:
        raise InputError(f"`l1_ratio` is {l1_ratio}. Choose from 0 (ridge) to 1 (lasso).")
    return float(l1_ratio)


def _check_lambdas(lambdas: ArrayLike) -> np.ndarray:
    grid = np.array(lambdas, dtype=float, ndmin=1)
    falling = grid.ndim == 1 and len(grid) > 0 and (np.diff(grid) < 0).all()
    if not (falling and np.isfinite(grid).all() and grid[-1] >= 0):
        raise InputError("`lambdas` must be finite, not negative, and in falling order.")
    return np.maximum(grid, 1e-20)  # a barred feature needs some penalty to keep it out
