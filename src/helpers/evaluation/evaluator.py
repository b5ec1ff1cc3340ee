"""The one evaluator: every arm on the same splits, each shared step fitted once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Classes, Outcome
from helpers.errors import InputError
from helpers.evaluation.metrics import measure
from helpers.evaluation.protocols import Arm
from helpers.evaluation.repeats import run_repeats
from helpers.evaluation.results import Evaluation, Repeat, Result, Scored
from helpers.evaluation.splits import Splitter
from helpers.models.fitted import Fitted
from helpers.models.fitting import Fitter, Split
from helpers.models.recipe import Recipe

#: Patients' scores are kept for this many repeats; later ones keep their metrics alone.
REPEATS_WITH_SCORES = 50


def evaluate(
    cohort: Cohort,
    arms: Mapping[str, Arm],
    splitter: Splitter,
    *,
    seed: int,
    description: str = "Resampling",
) -> Evaluation:
    """Run each arm on the splitter's splits.

    A patient who lacks one of a model's layers is left out of that model alone. The splits
    depend only on the cohort, the splitter and the seed, so separate evaluations pair up too.
    """
    splitter = splitter.suited_to(cohort.outcome)
    recipes = {key: arm.recipe for key, arm in arms.items()}
    patients = splitter.patients(cohort, (n for r in recipes.values() for n in r.variables))
    fitter = _fitter(cohort, patients, recipes.values(), seed)
    plan = _Plan(fitter, splitter, dict(arms), recipes)
    repeats = run_repeats(plan, len(plan.tasks), description)
    results = {
        key: Result(patients, splitter, arm, tuple(ran[key] for ran in repeats if key in ran))
        for key, arm in arms.items()
    }
    return Evaluation(results)


def refit(
    cohort: Cohort, arm: Arm, splitter: Splitter, *, seed: int, repeat: int = 0, fold: int = 0
) -> tuple[Fitted, Split]:
    """The very model that `evaluate` fitted on one split, with positions in `splitter.patients`."""
    splitter = splitter.suited_to(cohort.outcome)
    fitter = _fitter(cohort, splitter.patients(cohort, arm.recipe.variables), [arm.recipe], seed)
    fitter, splits = _drawn(fitter, splitter, repeat, permuted=arm.permuted)
    return list(fitter.for_splits(splits, repeat))[fold].fit(arm.recipe), splits[fold]


def _fitter(cohort: Cohort, patients: Cohort, recipes: Iterable[Recipe], seed: int) -> Fitter:
    return Fitter.of(patients, recipes, patients.patients.isin(cohort.patients), seed)


def _drawn(
    fitter: Fitter, splitter: Splitter, repeat: int, *, permuted: bool
) -> tuple[Fitter, list[Split]]:
    rng = np.random.default_rng([fitter.seed, repeat, permuted])
    n_development = int(fitter.in_development.sum())
    if permuted:
        # Each cohort keeps its own outcomes, and so its own event rate.
        cohorts = np.split(np.arange(len(fitter.outcome)), [n_development])
        shuffle = np.concatenate([rng.permutation(patients) for patients in cohorts])
        fitter = fitter.with_outcome(fitter.outcome.take(shuffle), int(rng.integers(2**32)))
    return fitter, splitter.draw(fitter.clinical, fitter.outcome, n_development, rng)


@dataclass(frozen=True, eq=False)
class _Plan:
    """All that a worker needs to run any repeat, on the real outcomes or on its shuffle."""

    fitter: Fitter
    splitter: Splitter
    arms: dict[str, Arm]
    recipes: dict[str, Recipe]

    def n_repeats(self, key: str) -> int:
        arm = self.arms[key]
        varies = arm.permuted or self.splitter.resamples
        return (arm.repeats or self.splitter.n_repeats) if varies else 1

    @cached_property
    def tasks(self) -> list[tuple[int, bool]]:
        """Each repeat, and whether it is shuffled."""
        counts = {(self.n_repeats(key), arm.permuted) for key, arm in self.arms.items()}
        return sorted({(repeat, permuted) for n, permuted in counts for repeat in range(n)})

    def __call__(self, task: int) -> dict[str, Repeat]:
        repeat, permuted = self.tasks[task]
        keys = [
            key
            for key, arm in self.arms.items()
            if arm.permuted == permuted and repeat < self.n_repeats(key)
        ]
        fitter, splits = _drawn(self.fitter, self.splitter, repeat, permuted=permuted)
        with_scores = repeat < REPEATS_WITH_SCORES
        scored: dict[str, list[Scored]] = {key: [] for key in keys}
        for split, of_split in zip(splits, fitter.for_splits(splits, repeat), strict=True):
            sides = np.zeros((2, len(fitter.outcome)), dtype=bool)
            sides[0, split.train] = sides[1, split.test] = True
            for key in keys:
                fitted = of_split.fit(self.recipes[key])
                scored[key].append(_score(fitted, sides, self.arms[key], with_scores))
        return {key: _summarise(scored[key], fitter.outcome, with_scores) for key in keys}


def _score(fitted: Fitted, sides: np.ndarray, arm: Arm, with_terms: bool) -> Scored:
    output = fitted.output.values
    if not np.isfinite(output).all():
        raise InputError("A model gave no score for some patients. Impute its predictors first.")
    in_train, in_test = sides[:, fitted.patients]
    return Scored(
        train=fitted.patients[in_train],
        test=fitted.patients[in_test],
        train_output=output[in_train],
        test_output=output[in_test],
        columns=fitted.output.names,
        terms=fitted.terms if with_terms else np.empty(0, dtype=object),
        converged=fitted.converged,
        kept=arm.keep(fitted) if arm.keep else None,
    )


def _summarise(splits: list[Scored], outcome: Outcome, with_scores: bool) -> Repeat:
    # Scores of different fits are never ranked together: their intercepts and scales differ.
    values = np.array([measure(outcome.take(s.test), s.test_output) for s in splits])
    if isinstance(outcome, Classes):
        # Called classes do pool, and a fold alone may lack the rare ones.
        tested = np.concatenate([split.test for split in splits])
        mean = measure(outcome.take(tested), np.vstack([split.test_output for split in splits]))
    else:
        mean = np.nan if np.isnan(values).all() else float(np.nanmean(values))
    return Repeat(
        mean=mean,
        values=values,
        n_empty=sum(bool((s.train_output == s.train_output[0]).all()) for s in splits),
        n_unconverged=sum(not split.converged for split in splits),
        kept=tuple(split.kept for split in splits),
        splits=tuple(splits) if with_scores else (),
    )
