"""The paper's method: screen each type, select by lasso, and combine the types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Layer
from helpers.errors import InputError, listing
from helpers.models.recipe import Recipe, Sees, Step, clinical, join
from helpers.models.recommended import prepared
from helpers.models.steps import AnovaScreen, ElasticNet, Impute, LassoSelect
from helpers.studies.hgsc.design import BASELINE_PREFIX, BASELINE_ROLES, TYPES

#: A model needs this many responders, and as many non-responders, who have all its types.
FEWEST_IN_GROUP = 5
HEADLINE_TYPES = ("clinical", "mrna")
_PLUS = " + "


@dataclass(frozen=True, kw_only=True)
class Method:
    """The learned steps, each with the patients that the paper let it see."""

    #: For imputing, and for the normalising of counts.
    preparing_sees: Sees = Sees.DEVELOPMENT
    screen: AnovaScreen = field(default=AnovaScreen(0.05, sees=Sees.DEVELOPMENT))
    select: LassoSelect = field(default=LassoSelect(sees=Sees.DEVELOPMENT))
    lasso: ElasticNet = field(default=ElasticNet(sees=Sees.TEST_FOLDS))

    def measured(self, cohort: Cohort, name: str) -> Recipe:
        """One type's variables, on the scale on which they are screened."""
        if name == "clinical":
            return clinical(*baseline_columns(cohort)).then(Impute(sees=self.preparing_sees))
        return _seeing(prepared(cohort, name), self.preparing_sees)

    def selections(self, cohort: Cohort) -> dict[str, Recipe]:
        """Each usable type's lasso-selected variables. Clinical variables skip the screen."""
        return {
            name: self.measured(cohort, name)
            .then(*(() if name == "clinical" else (self.screen,)))
            .then(self.select)
            for name in data_types(cohort)
        }

    def models(self, cohort: Cohort, most_types: int = 3) -> dict[str, Recipe]:
        """A model for each combination of types that enough patients have, by its name."""
        selected = self.selections(cohort)
        return {
            model_name(types): join(*(selected[name] for name in types)).then(self.lasso)
            for size in range(1, most_types + 1)
            for types in combinations(selected, size)
            if supports(cohort, types)
        }

    def adjusted(self, model: Recipe, covariates: Recipe) -> Recipe:
        """A model whose last lasso is offered the covariates too."""
        return join(*model.inputs, covariates).then(self.lasso)


def _seeing(recipe: Recipe, sees: Sees) -> Recipe:
    """The recipe with every step that learns shown these patients."""
    step = recipe.step
    if isinstance(step, Step) and step.sees is not Sees.NOTHING:
        step = replace(step, sees=sees)
    return Recipe(step, tuple(_seeing(part, sees) for part in recipe.inputs))


def with_presence(cohort: Cohort) -> Cohort:
    """The cohort and its validation cohorts with variants and fusions as present or absent."""
    layers = dict(cohort.layers)
    for name in ("variants", "fusions"):
        if name in layers and layers[name].scale != "binary":
            counts = layers[name].values
            layers[name] = Layer((counts > 0).astype(float).mask(counts.isna()), "binary")
    validation = {name: with_presence(other) for name, other in cohort.validation.items()}
    return replace(cohort, layers=layers, validation=validation)


def baseline_columns(cohort: Cohort) -> list[str]:
    """The clinical predictors. No other column is one: it may be an outcome in disguise."""
    return [
        name
        for name, column in cohort.clinical.items()
        if (name in BASELINE_ROLES or name.startswith(BASELINE_PREFIX)) and column.notna().any()
    ]


def supports(cohort: Cohort, types: Sequence[str]) -> bool:
    """Whether enough patients of each response have all of these types."""
    complete = np.ones(cohort.n_patients, dtype=bool)
    for name in types:
        if name == "clinical":
            complete &= bool(baseline_columns(cohort))
        elif name in cohort.layers and not cohort.layers[name].values.empty:
            complete &= cohort.patients.isin(cohort.layers[name].values.index)
        else:
            return False
    return bool(np.bincount(cohort.outcome.strata[complete], minlength=2).min() >= FEWEST_IN_GROUP)


def data_types(cohort: Cohort) -> list[str]:
    return [name for name in TYPES if supports(cohort, [name])]


def headline_name(models: Iterable[str]) -> str:
    """Clinical data and mRNA; failing that, the nearest in the order of `TYPES`.

    No result has a say in the choice.
    """
    names = list(models)
    if not names:
        raise InputError(
            f"The study needs {FEWEST_IN_GROUP} responders and {FEWEST_IN_GROUP} non-responders "
            f"with a clinical role, such as 'age', or with one of the layers "
            f"{listing(list(TYPES)[1:])}. Name them so in the cohort file."
        )
    return next((name for name in names if len(types_of(name)) == len(HEADLINE_TYPES)), names[0])


def model_name(types: Iterable[str]) -> str:
    return _PLUS.join(TYPES[name].label for name in types)


def types_of(model: str) -> list[str]:
    labels = model.split(_PLUS)
    return [name for name, kind in TYPES.items() if kind.label in labels]
