"""Our own model: the clinical variables first, then whichever layers earn a place.

Its constants were fixed on simulations. Changing one after seeing a real cohort's result would make
every figure reported for that cohort the best of several.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.models import net
from helpers.models.fitted import Fitted
from helpers.models.folds import stratified_folds
from helpers.models.layer_search import LayerScore, search_layer
from helpers.models.multinomial_step import Multinomial
from helpers.models.recipe import Learned, Recipe, Source, Step, Training, join, layer
from helpers.models.residuals import residuals_of
from helpers.models.size_factors import NormaliseCounts
from helpers.models.steps import Impute, TakeLog, complete_values
from helpers.models.table import Table
from helpers.models.transforms import Linear

#: A Laplace prior with this rate on each standardised clinical coefficient. It does not grow with
#: the cohort, so it only trims terms that the data hardly support.
CLINICAL_PENALTY = 4.0
#: For several classes: a normal prior with a standard deviation of 1.
CLASS_PENALTY = 1.0
FOLDS = 5
MARKERS = "(markers)"


def recommended(
    clinical: Recipe | None, layers: Mapping[str, Recipe], markers: Recipe | None = None
) -> Recipe:
    """The model of encoded, imputed clinical variables and of prepared layers, by their names.

    `markers` are further columns of the clinical table, to be shrunk together as one more layer.
    """
    parts = filter(None, (clinical, *layers.values(), markers))
    variables = None
    if markers:
        sources = (part.step for part in clinical.parts()) if clinical else ()
        variables = tuple(n for s in sources if isinstance(s, Source) for n in s.columns or ())
    return join(*parts).then(ClinicalFirst(tuple(layers), variables))


def prepared(cohort: Cohort, name: str) -> Recipe:
    """A layer made fit for a linear model: imputed, and normalised and logged if its scale asks."""
    measured, recipe = cohort.layer(name), layer(name)
    others = (other.layers[name] for other in cohort.validation.values() if name in other.layers)
    if any(np.isnan(each.values.to_numpy().sum()) for each in (measured, *others)):
        recipe = recipe.then(Impute())
    if measured.scale == "counts":
        recipe = recipe.then(NormaliseCounts())
    return recipe.then(TakeLog()) if measured.scale in ("counts", "linear") else recipe


@dataclass(frozen=True)
class ClinicalFirst(Step):
    """Barely penalised clinical variables, and a screened ridge score for each useful layer.

    Columns named `layer:feature` belong to one of `layers`. The rest are clinical or, if
    `clinical_variables` are named and they are not among them, form the layer `MARKERS`.

    A layer is kept if its evidence outweighs odds of one to the number of layers. Its held-out
    score is then fitted beside the clinical variables, which shares out what correlated layers
    have in common. Details: `evidence` by layer, and the layers `kept`.
    """

    layers: tuple[str, ...]
    clinical_variables: tuple[str, ...] | None = None
    kind: ClassVar[str] = "fitting"

    def fit(self, training: Training) -> Learned:
        values = complete_values(training.table)
        owners = np.array([self._owner(name) for name in training.table.names], dtype=str)
        is_clinical = owners == ""
        clinical = values[:, is_clinical]
        alone, converged = _barely_penalised(clinical, training)
        blocks = {
            name: np.flatnonzero(owners == name)
            for name in (*self.layers, MARKERS)
            if name in owners
        }
        scores = _search(training, blocks, clinical, clinical @ alone.weights + alone.intercepts)

        kept = [name for name in scores if scores[name].evidence > np.log(len(scores))]
        model, slopes = alone, []
        while kept:
            stacked = np.hstack([clinical, *(scores[name].held_out for name in kept)])
            joint, converged = _barely_penalised(stacked, training)
            slopes = np.split(joint.weights[clinical.shape[1] :], len(kept))
            useful = [
                name
                for name, slope in zip(kept, slopes, strict=True)
                if _agrees(scores[name], slope)
            ]
            if useful == kept:
                model = joint
                break
            kept = useful

        weights = np.zeros((len(owners), len(model.outputs)))
        weights[is_clinical] = model.weights[: clinical.shape[1]]
        for name, slope in zip(kept, slopes, strict=False):
            weights[blocks[name]] = scores[name].weights @ slope
        evidence = {name: score.evidence for name, score in scores.items()}
        details = {"evidence": evidence, "kept": tuple(kept), "converged": converged}
        return Learned((replace(model, weights=weights),), details)

    def _owner(self, term: str) -> str:
        """The layer of a term, or nothing for a clinical one."""
        layer, colon, _ = term.partition(":")
        if colon and layer in self.layers:
            return layer
        if self.clinical_variables is None or term in self.clinical_variables:
            return ""
        is_level = "=" in term and any(term.startswith(f"{v}=") for v in self.clinical_variables)
        return "" if is_level else MARKERS


def layers_kept(fitted: Fitted) -> tuple[str, ...]:
    return fitted.part(ClinicalFirst).learned.details["kept"]


def _agrees(score: LayerScore, slope: np.ndarray) -> bool:
    """A held-out score that the joint fit turns round was luck, or repeats another layer."""
    centred = score.held_out - score.held_out.mean(axis=0)
    return bool(np.vdot(centred, centred @ slope) > 0)


def _search(
    training: Training, blocks: Mapping[str, np.ndarray], clinical: np.ndarray, fitted: np.ndarray
) -> dict[str, LayerScore]:
    outcome = training.outcome_as(Binary, Classes, Survival)
    if not blocks or outcome.n_scarce < FOLDS:
        return {}
    residuals, variances = residuals_of(outcome, fitted)
    # The probabilities of the classes sum to one, which leaves one fewer free.
    information = variances.sum(axis=1).mean() / max(fitted.shape[1] - 1, 1)
    folds = stratified_folds(outcome.strata, FOLDS, training.rng)
    return {
        name: search_layer(
            _columns(training.table.values, columns), clinical, residuals, information, folds
        )
        for name, columns in blocks.items()
    }


def _columns(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Not copied if they lie side by side, as a layer's do."""
    run = values[:, columns[0] : columns[-1] + 1]
    return run if run.shape[1] == len(columns) else values.take(columns, axis=1)


def _barely_penalised(values: np.ndarray, training: Training) -> tuple[Linear, bool]:
    outcome = training.outcome_as(Binary, Classes, Survival)
    if not isinstance(outcome, Classes):
        path = net.fit_path(values, outcome.y, lambdas=[CLINICAL_PENALTY / len(values)])
        return Linear.score(path.coefs[0], path.intercepts[0]), path.converged
    centres = values.mean(axis=0)
    spreads = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
    table = Table.of((values - centres) / spreads, [""] * len(spreads))
    learned = Multinomial((CLASS_PENALTY,)).fit(replace(training, table=table))
    (linear,) = learned.transforms
    assert isinstance(linear, Linear)
    weights = linear.weights / spreads[:, None]
    linear = Linear(weights, linear.intercepts - centres @ weights, linear.outputs)
    return linear, learned.details["converged"]
