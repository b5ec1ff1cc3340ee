"""Fitting recipes: the one place that decides which patients a step is shown."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Outcome
from helpers.errors import InputError
from helpers.models.fitted import Fitted, read_source
from helpers.models.recipe import Learned, Recipe, Sees, Source, Step, Training
from helpers.models.table import Table, side_by_side

_VARIES_BY_SPLIT = frozenset({Sees.TRAINING, Sees.TEST_FOLDS})


@dataclass(frozen=True, eq=False)
class Split:
    """Ascending positions of the patients to learn from and of those to score."""

    train: np.ndarray
    test: np.ndarray


@dataclass(eq=False)
class Fitter:
    """Fits recipes to one set of outcomes, each distinct part once for the patients it sees."""

    clinical: pd.DataFrame
    outcome: Outcome
    in_development: np.ndarray
    seed: int
    #: The parts that are the same in every split.
    lasting: dict[Recipe, Fitted]
    _splits: Sequence[Split] = ()
    _repeat: int = 0
    _fold: int = 0
    _of_split: dict[Recipe, Fitted] = field(default_factory=dict)
    _of_folds: dict[Recipe, list[Learned]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, cohort: Cohort, recipes: Iterable[Recipe], in_development: np.ndarray, seed: int
    ) -> "Fitter":
        """Read what the recipes need, and fit the parts that no split can change."""
        fitter = cls(cohort.clinical, cohort.outcome, in_development, seed, {})
        for part in dict.fromkeys(part for recipe in recipes for part in recipe.parts()):
            if isinstance(part.step, Source):
                fitter.lasting[part] = read_source(part, cohort)
            elif not part.sees & _VARIES_BY_SPLIT:
                fitter.fit(part)
        return fitter

    def with_outcome(self, outcome: Outcome, seed: int) -> "Fitter":
        """A fitter for other outcomes, which keeps only what learned from no patient."""
        unlearned = {recipe: part for recipe, part in self.lasting.items() if not recipe.sees}
        return Fitter(self.clinical, outcome, self.in_development, seed, unlearned)

    def for_splits(self, splits: Sequence[Split], repeat: int) -> Iterable["Fitter"]:
        """A fitter for each split of one repeat."""
        of_folds: dict[Recipe, list[Learned]] = {}
        for fold in range(len(splits)):
            yield replace(
                self, _splits=splits, _repeat=repeat, _fold=fold, _of_split={}, _of_folds=of_folds
            )

    def fit(self, recipe: Recipe) -> Fitted:
        known = self._of_split if recipe.sees & _VARIES_BY_SPLIT else self.lasting
        if (fitted := known.get(recipe)) is None:
            fitted = known[recipe] = self._fit_part(recipe)
        return fitted

    def _fit_part(self, recipe: Recipe) -> Fitted:
        inputs = tuple(self.fit(part) for part in recipe.inputs)
        patients = reduce(np.intersect1d, (part.patients for part in inputs))
        table = side_by_side([part.output_for(patients) for part in inputs])
        step = recipe.step
        if not isinstance(step, Step):
            return Fitted(recipe, inputs, Learned(()), patients, table)

        on_folds = step.sees is Sees.TEST_FOLDS and len(self._splits) > 1
        seen = np.flatnonzero(self._visible(Sees.DEVELOPMENT if on_folds else step.sees)[patients])
        if on_folds:
            learned = self._fit_on_folds(recipe, step, table, patients, seen)
        else:
            learned = step.fit(self._training(step, table, patients, seen))
        output = learned.apply(table)
        if learned.training_output is not None:
            output = output.holding(output.values.copy())
            output.values[seen] = learned.training_output
        # A fresh view, so that values which a transform gathered are not kept for the whole run.
        return Fitted(recipe, inputs, learned, patients, replace(output))

    def _fit_on_folds(
        self, recipe: Recipe, step: Step, table: Table, patients: np.ndarray, seen: np.ndarray
    ) -> Learned:
        if recipe not in self._of_folds or recipe.inputs[0].sees & _VARIES_BY_SPLIT:
            folds = np.empty(len(self.in_development), dtype=np.intp)
            for fold, split in enumerate(self._splits):
                folds[split.test] = fold
            # A fold in which nobody has this model's layers leaves a gap in the numbering.
            present, renumbered = np.unique(folds[patients[seen]], return_inverse=True)
            fits = step.fit_folds(self._training(step, table, patients, seen), renumbered)
            nearest = np.searchsorted(present, range(len(self._splits))).clip(max=len(fits) - 1)
            self._of_folds[recipe] = [fits[i] for i in nearest]
        return self._of_folds[recipe][self._fold]

    def _visible(self, sees: Sees) -> np.ndarray:
        if sees is Sees.DEVELOPMENT:
            return self.in_development
        visible = np.zeros_like(self.in_development)
        if sees in _VARIES_BY_SPLIT:
            visible[self._splits[self._fold].train] = True
        elif sees is not Sees.NOTHING:
            visible[:] = True
        return visible

    def _training(
        self, step: Step, table: Table, patients: np.ndarray, seen: np.ndarray
    ) -> Training:
        if step.sees is not Sees.NOTHING and not len(seen):
            raise InputError(
                "No training patient has all the layers that one of the models needs. "
                "Check that the layers use the same patient ids."
            )
        rows = patients[seen]
        place = (self._repeat, self._fold) if step.sees in _VARIES_BY_SPLIT else ()
        # Seeded by the kind of step alone: rival models get the same inner folds, and a
        # result does not depend on which other models were fitted beside it.
        rng = np.random.default_rng([self.seed, zlib.crc32(step.kind.encode()), *place])
        outcome = None if step.sees is Sees.VALIDATION_FEATURES else self.outcome.take(rows)
        return Training(
            table.take(seen), outcome, rng, self.in_development[rows], self.clinical, rows
        )


def fit(
    recipe: Recipe,
    cohort: Cohort,
    *,
    seed: int,
    train: np.ndarray | None = None,
    leaks: Collection[str] = (),
) -> Fitted:
    """Fit a recipe once, on all patients or on those at the ascending positions `train`.

    Steps of the kinds in `leaks` see all patients where the paper let them.
    """
    recipe = recipe.leaking_only(leaks)
    everyone = np.arange(cohort.n_patients)
    split = Split(everyone if train is None else train, everyone)
    fitter = Fitter.of(cohort, [recipe], np.ones(cohort.n_patients, dtype=bool), seed)
    (for_split,) = fitter.for_splits([split], repeat=0)
    return for_split.fit(recipe)
