"""Ridge-penalised multinomial logistic regression, by Newton's method.

Each column's coefficients sum to zero over the classes, so that the penalty favours no reference
class. They are held as orthonormal contrasts, which have the same length. Arrays run over
patients along their last axis, where NumPy is quickest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from scipy.linalg import helmert, lapack

#: Newton stops when it expects the deviance to fall by less than this.
TOLERANCE = 1e-12
MAX_STEPS = 200
#: A Hessian is used again for as long as each step cuts the expected fall by this factor.
STILL_QUICK = 0.05
#: With more weights than this, conjugate gradients cost less than forming the Hessian.
MOST_FACTORED = 300


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise minus the log likelihood plus half of `penalties` times the squared weights."""

    #: Terms × patients. The first term is the intercept.
    design: np.ndarray
    #: Classes × patients, 1 at each patient's class.
    members: np.ndarray
    penalties: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, codes: np.ndarray, penalties: np.ndarray | float) -> Self:
        """From patients × columns. The classes are the distinct `codes`, in ascending order."""
        return cls(
            np.ascontiguousarray(np.vstack([np.ones(len(codes)), values.T])),
            (np.unique(codes)[:, None] == codes).astype(float),
            np.append(0.0, np.broadcast_to(penalties, values.shape[1])),
        )

    @property
    def contrasts(self) -> np.ndarray:
        return _contrasts(len(self.members))

    def keeping(self, terms: np.ndarray) -> "Problem":
        return Problem(self.design[terms], self.members, self.penalties[terms])

    def at(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective and the probabilities (classes × patients) at contrasts × terms."""
        predictors = self.contrasts.T @ theta @ self.design
        predictors -= predictors.max(axis=0)
        odds = np.exp(predictors)
        total = odds.sum(axis=0)
        loss = np.log(total).sum() - np.vdot(predictors, self.members)
        return float(loss + np.vdot(theta, theta * self.penalties) / 2), odds / total

    def gradient(self, theta: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        slopes = (probabilities - self.members) @ self.design.T
        return self.contrasts @ slopes + theta * self.penalties

    def hessian(self, probabilities: np.ndarray) -> np.ndarray:
        """The second derivatives, in the order of `theta.ravel()`."""
        contrasts, n_terms = self.contrasts, len(self.design)
        first, second, pair_of = _pairs(len(contrasts))
        means = contrasts @ probabilities
        weights = (contrasts[first] * contrasts[second]) @ probabilities
        weights -= means[first] * means[second]
        weighted = (weights[:, None] * self.design).reshape(len(first) * n_terms, -1)
        blocks = (weighted @ self.design.T).reshape(len(first), n_terms, n_terms)
        blocks.reshape(len(first), -1)[first == second, :: n_terms + 1] += self.penalties
        return blocks[pair_of].transpose(0, 2, 1, 3).reshape(len(contrasts) * n_terms, -1)


@cache
def _contrasts(n_classes: int) -> np.ndarray:
    return helmert(n_classes)


@cache
def _pairs(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells of a symmetric matrix's upper triangle, and each cell's place among them."""
    first, second = np.triu_indices(size)
    pair_of = np.empty((size, size), dtype=np.intp)
    pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
    return first, second, pair_of


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem
    #: Contrasts × terms.
    theta: np.ndarray
    objective: float
    #: Classes × patients.
    probabilities: np.ndarray
    converged: bool

    @property
    def coefficients(self) -> np.ndarray:
        """Terms × classes, the intercepts first."""
        return self.theta.T @ self.problem.contrasts

    @cached_property
    def covariance(self) -> np.ndarray:
        """The inverse of the penalised information, in the order of `theta.ravel()`."""
        upper, _ = lapack.dpotri(lapack.dpotrf(self.problem.hessian(self.probabilities).T)[0])
        return upper + np.triu(upper, 1).T


def solve(problem: Problem, start: np.ndarray | None = None) -> Solution:
    """The minimum, from `start` (contrasts × terms) or from equal probabilities."""
    theta = np.zeros((len(problem.contrasts), len(problem.design))) if start is None else start
    objective, probabilities = problem.at(theta)
    invert = _factored if theta.size <= MOST_FACTORED else _iterated
    inverse, last_fall = None, np.inf
    for _ in range(MAX_STEPS):
        gradient = problem.gradient(theta, probabilities).ravel()
        if inverse is not None:
            step = inverse(gradient)
        if inverse is None or step @ gradient > max(STILL_QUICK * last_fall, TOLERANCE):
            if (inverse := invert(problem, probabilities)) is None:
                break
            step = inverse(gradient)
        last_fall = step @ gradient
        if last_fall < TOLERANCE:
            return Solution(problem, theta, objective, probabilities, converged=True)
        step = step.reshape(theta.shape)
        # Halving ends, if only because a small enough step changes nothing.
        while (tried := problem.at(theta - step))[0] > objective + 1e-9:
            step = step / 2
        theta, (objective, probabilities) = theta - step, tried
        if invert is _iterated:  # an old Hessian is no cheaper than a new one
            inverse = None
    return Solution(problem, theta, objective, probabilities, converged=False)


Inverse = Callable[[np.ndarray], np.ndarray]


def _factored(problem: Problem, probabilities: np.ndarray) -> Inverse | None:
    """Division by the Hessian, through its Cholesky factor; None if it is singular."""
    factor, singular = lapack.dpotrf(problem.hessian(probabilities).T, overwrite_a=True)
    return None if singular else lambda gradient: lapack.dpotrs(factor, gradient)[0]


def _iterated(problem: Problem, probabilities: np.ndarray) -> Inverse:
    """Rough division by the Hessian, by conjugate gradients scaled with its diagonal."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    contrasts, design = problem.contrasts, problem.design

    def times_hessian(direction: np.ndarray) -> np.ndarray:
        direction = direction.reshape(len(contrasts), -1)
        changes = contrasts.T @ (direction @ design)
        changes = probabilities * (changes - (probabilities * changes).sum(axis=0))
        return (contrasts @ changes @ design.T + direction * problem.penalties).ravel()

    variances = contrasts**2 @ probabilities - (contrasts @ probabilities) ** 2
    diagonal = (variances @ (design**2).T + problem.penalties).ravel()
    hessian = LinearOperator((len(diagonal),) * 2, times_hessian, dtype=float)
    scaling = diags_array(1 / diagonal.clip(min=1e-12))
    return lambda gradient: cg(hessian, gradient, rtol=0.01, M=scaling)[0]


def separates(problem: Problem) -> bool:
    """Whether the unpenalised likelihood has no finite maximum.

    That is so if some weights favour a patient's own class and put nobody's behind a rival
    (Albert and Anderson, Biometrika 1984;71:1), which is a linear programme.
    """
    from scipy.optimize import linprog

    rival, patient = np.nonzero(problem.members == 0)
    own = problem.contrasts @ problem.members
    lead = own[:, patient] - problem.contrasts[:, rival]
    margins = np.einsum("cr,tr->rct", lead, problem.design[:, patient]).reshape(len(rival), -1)
    margins = np.unique(margins, axis=0)
    best = linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    return bool(-best.fun > 1e-6)
