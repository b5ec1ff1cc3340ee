"""A model as a recipe: which measurements go through which learned steps.

    genes = layer("expression").then(CoxScreen(3e-4, sees=Sees.DEVELOPMENT))
    model = join(clinical("age", "stage").then(Impute()), genes).then(ElasticNet(folds=3))

Recipes are values. Equal parts of different recipes are fitted once for each training set.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from helpers.cohorts.outcomes import Outcome
from helpers.errors import InputError
from helpers.models.table import Table
from helpers.models.transforms import Transform

AnOutcome = TypeVar("AnOutcome", bound=Outcome)


class Sees(Enum):
    """Which patients the paper let a step learn from. Leak-free, it is never more than TRAINING."""

    NOTHING = "no patients"
    TRAINING = "the training set"
    TEST_FOLDS = "the folds that then score it"
    DEVELOPMENT = "all development patients"
    VALIDATION_FEATURES = "the validation cohort's features too"
    VALIDATION_OUTCOMES = "the validation cohort's outcomes too"


@dataclass(frozen=True, eq=False)
class Training:
    """All that a step may learn from."""

    table: Table
    #: None where the step sees validation patients but not their outcomes.
    outcome: Outcome | None
    rng: np.random.Generator
    #: Marks the development patients; any others belong to the validation cohort.
    in_development: np.ndarray
    _clinical: pd.DataFrame
    _patients: np.ndarray

    @cached_property
    def clinical(self) -> pd.DataFrame:
        """These patients' clinical rows, for what guides a fit but is no predictor (a date)."""
        return self._clinical.iloc[self._patients]

    def take(self, rows: np.ndarray) -> "Training":
        """Those of these patients at the given positions."""
        return replace(
            self,
            table=self.table.take(rows),
            outcome=None if self.outcome is None else self.outcome.take(rows),
            in_development=self.in_development[rows],
            _patients=self._patients[rows],
        )

    def outcome_as(self, *kinds: type[AnOutcome]) -> AnOutcome:
        """The outcome, which the step needs to be one of these kinds."""
        if not isinstance(self.outcome, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise InputError(
                f"This model needs a {wanted} outcome, not {type(self.outcome).__name__}."
            )
        return self.outcome


@dataclass(frozen=True, eq=False)
class Learned:
    """A step's result: transforms to apply in order, and what it found on the way."""

    transforms: tuple[Transform, ...]
    #: For tables and figures (p-values, a CV curve). `converged: False` is counted and reported.
    details: Mapping[str, Any] = field(default_factory=dict)
    #: The output for the patients learned from, if not the transforms' (imputation by a draw).
    training_output: np.ndarray | None = None

    def apply(self, table: Table) -> Table:
        for transform in self.transforms:
            table = transform.apply(table)
        return table


@dataclass(frozen=True)
class Step(ABC):
    """One learned step. Subclasses are frozen dataclasses with hashable fields and a docstring."""

    sees: Sees = field(default=Sees.TRAINING, kw_only=True)
    #: What the step does ("imputing", "screening"); a protocol names the kinds that may leak.
    kind: ClassVar[str]

    @abstractmethod
    def fit(self, training: Training) -> Learned: ...

    def fit_folds(self, training: Training, folds: np.ndarray) -> list[Learned]:
        """For `Sees.TEST_FOLDS`: the fit without each fold, all tuned on these same folds."""
        raise NotImplementedError(f"{type(self).__name__} cannot be tuned on the test folds")

    @property
    def leaks(self) -> bool:
        return self.sees not in (Sees.NOTHING, Sees.TRAINING)

    def __str__(self) -> str:
        """For the methods paragraph: the docstring's first sentence, with the step's settings."""
        text = re.split(r"\.(?:\s|$)", " ".join(str(type(self).__doc__).split()))[0]
        rest = []
        for name, value in vars(self).items():
            if f"`{name}`" in text:
                text = text.replace(f"`{name}`", _in_words(value))
            elif name != "sees" and value not in (None, ()):
                rest.append(f"{name.replace('_', ' ')}: {_in_words(value)}")
        return f"{text} ({'; '.join(rest)})" if rest else text


def _in_words(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_in_words, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Source:
    """Columns of the clinical table (`layer` is None) or of a layer (no `columns`: all)."""

    layer: str | None
    columns: tuple[str, ...] | None


@dataclass(frozen=True)
class Recipe:
    """A step and the recipes whose outputs it takes, side by side. No step: just join them.

    A model is a recipe that ends in a column `score` (higher is higher risk), or in one
    linear predictor a class.
    """

    step: Step | Source | None
    inputs: tuple["Recipe", ...] = ()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.step, self.inputs))

    def __reduce__(self) -> tuple[Any, ...]:
        # Without what is cached: text has another hash in another process.
        return Recipe, (self.step, self.inputs)

    def then(self, *steps: Step) -> "Recipe":
        recipe = self
        for step in steps:
            recipe = Recipe(step, (recipe,))
        return recipe

    def parts(self) -> Iterator["Recipe"]:
        """This recipe and all that it is made from, inputs first."""
        for recipe in self.inputs:
            yield from recipe.parts()
        yield self

    def steps(self) -> list[Step]:
        return [part.step for part in dict.fromkeys(self.parts()) if isinstance(part.step, Step)]

    @property
    def variables(self) -> tuple[str, ...]:
        """The columns of the clinical table that it reads."""
        sources = (part.step for part in self.parts() if isinstance(part.step, Source))
        names = (name for s in sources if s.layer is None for name in s.columns or ())
        return tuple(dict.fromkeys(names))

    @property
    def leaks(self) -> tuple[str, ...]:
        """The kinds of step that the paper let see more than the training set."""
        return tuple(dict.fromkeys(step.kind for step in self.steps() if step.leaks))

    def leaking_only(self, kinds: Collection[str]) -> "Recipe":
        """The same recipe with every other kind of step confined to the training set."""
        step = self.step
        if isinstance(step, Step) and step.leaks and step.kind not in kinds:
            step = replace(step, sees=Sees.TRAINING)
        return Recipe(step, tuple(recipe.leaking_only(kinds) for recipe in self.inputs))

    @cached_property
    def sees(self) -> frozenset[Sees]:
        """Every set of patients that some part of the recipe learns from."""
        own = {self.step.sees} if isinstance(self.step, Step) else set()
        return frozenset(own.union(*(recipe.sees for recipe in self.inputs)) - {Sees.NOTHING})


def clinical(*columns: str) -> Recipe:
    return Recipe(Source(None, columns))


def layer(name: str, features: Collection[str] | None = None) -> Recipe:
    """A layer's features, each named `layer:feature`."""
    return Recipe(Source(name, None if features is None else tuple(features)))


def join(*recipes: Recipe) -> Recipe:
    """The outputs side by side, for the patients who have them all."""
    return recipes[0] if len(recipes) == 1 else Recipe(None, recipes)
