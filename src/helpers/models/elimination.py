"""Backward elimination from a multinomial model, by likelihood ratio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from helpers.models.multinomial import Solution, solve

#: Allows for the rounding in a lower bound on a likelihood ratio.
SLACK = 1e-4


@dataclass(frozen=True, eq=False)
class Stage:
    """The model left after a removal. The first stage has removed nothing."""

    markers: tuple[str, ...]
    solution: Solution
    removed: str = ""
    #: Twice the rise in the penalised objective. Under a penalty it ranks, and is no test.
    likelihood_ratio: float = np.nan
    df: int = 0


def eliminate(full: Solution, markers: Sequence[str], owners: np.ndarray) -> Iterator[Stage]:
    """Remove the marker with the largest chi-square tail area, again and again, down to one.

    `owners` gives, for each term after the intercept, its marker's position in `markers`.
    A marker without terms is constant and goes first. Ties go by name.
    """
    owners = np.append(-1, owners)
    left = sorted(range(len(markers)), key=lambda marker: markers[marker])
    stage = Stage(tuple(markers), full)
    yield stage
    while len(left) > 1:
        terms = owners == np.array(left)[:, None]
        weakest, solution = _weakest(stage.solution, terms)
        removed, owners = markers[left.pop(weakest)], owners[~terms[weakest]]
        stage = Stage(
            tuple(markers[marker] for marker in sorted(left)),
            solution,
            removed,
            max(2 * (solution.objective - stage.solution.objective), 0.0),
            int(terms[weakest].sum()) * len(full.theta),
        )
        yield stage


def _weakest(current: Solution, terms: np.ndarray) -> tuple[int, Solution]:
    """The row of `terms` (markers × terms) that is least missed, and the fit without it.

    A marker is refitted only if its lower bound leaves it a chance, so the choice is the one
    that refitting them all would make.
    """
    df = terms.sum(axis=1) * len(current.theta)
    if not df.all():
        return int(df.argmin()), current
    moves = _moves(current, terms)
    bounds = lowest_ratios(current, terms, moves) if current.converged else np.zeros(len(df))
    hopes = _weakness(bounds - SLACK, df)
    tried: list[tuple[float, int, Solution]] = []
    for marker in np.argsort(-hopes, kind="stable"):
        if tried and hopes[marker] < max(weakness for weakness, _, _ in tried):
            break
        kept = ~terms[marker]
        refit = solve(current.problem.keeping(kept), (current.theta + moves[marker])[:, kept])
        if not refit.converged:  # a strong marker's move can overshoot by far
            refit = solve(refit.problem)
        ratio = 2 * (refit.objective - current.objective)
        tried.append((float(_weakness(ratio, df[marker])), int(marker), refit))
    _, marker, refit = max(tried, key=lambda entry: (entry[0], -entry[1]))
    return marker, refit


def _weakness(ratio: np.ndarray | float, df: np.ndarray) -> np.ndarray:
    """The log tail area, rounded so that equal markers tie on every processor."""
    tail = chdtrc(df, np.maximum(ratio, 0))
    # A tail that underflows is below e^-700, where the ratio alone decides.
    return np.round(np.where(tail > 0, np.log(np.maximum(tail, 5e-324)), -np.abs(ratio)), 7)


def _moves(current: Solution, terms: np.ndarray) -> np.ndarray:
    """For each marker, the change in `theta` that zeroes it at least cost to second order."""
    theta, covariance = current.theta.ravel(), current.covariance
    cells = np.tile(terms, len(current.theta))
    sizes = cells.sum(axis=1)
    forces = np.zeros(cells.shape)
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        own = np.nonzero(cells[alike])[1].reshape(len(alike), size)
        blocks = covariance[own[:, :, None], own[:, None, :]]
        forces[alike[:, None], own] = np.linalg.solve(blocks, theta[own][..., None])[..., 0]
    return -(forces @ covariance).reshape(len(terms), *current.theta.shape)


def lowest_ratios(current: Solution, terms: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """A lower bound on each marker's likelihood ratio, without refitting.

    Any probabilities that satisfy the smaller model's score equations bound its objective from
    below by their entropy less the penalty (weak duality). The present probabilities satisfy
    them, and go on doing so when moved linearly along a marker's move: follow it as far as they
    stay positive.
    """
    problem, probabilities = current.problem, current.probabilities
    changes = problem.contrasts.T @ moves @ problem.design
    changes -= (changes * probabilities).sum(axis=1, keepdims=True)
    reach = 1 / np.maximum(-changes.min(axis=(1, 2), keepdims=True), 1)
    moved = np.maximum(probabilities * (1 + reach * changes), 1e-300)
    entropy = -(moved * np.log(moved)).sum(axis=(1, 2))
    squares = ((current.theta + reach * moves) ** 2).sum(axis=1)
    penalty = (squares * ~terms) @ problem.penalties / 2
    return 2 * (entropy - penalty - current.objective)
