"""What the screen and the lasso keep of each type when they see all patients."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.metrics import auc
from helpers.models.fitted import Fitted
from helpers.models.fitting import fit
from helpers.models.folds import stratified_folds
from helpers.models.recipe import Recipe
from helpers.models.screening import anova_p_values
from helpers.models.steps import AnovaScreen
from helpers.models.transforms import settled
from helpers.studies.hgsc.design import TYPES

SCREEN_FOLDS = 10


def select_on_everyone(
    selections: Mapping[str, Recipe], cohort: Cohort, *, seed: int
) -> dict[str, Fitted]:
    """The very selections that the as-published models start from."""
    return {
        name: fit(recipe, cohort, seed=seed, leaks=recipe.leaks)
        for name, recipe in selections.items()
    }


def funnel(
    selected: Mapping[str, Fitted], cohort: Cohort, *, repeats: int, seed: int
) -> pd.DataFrame:
    """The paper's Table 2, with what chance would pass and how steady the screen is."""
    rows = {}
    for name, fitted in selected.items():
        *_, source = fitted.parts()
        row = {"patients": len(fitted.patients), "variables": source.output.n_features}
        if name != "clinical":
            screen = fitted.part(AnovaScreen)
            shares = resampled_screen(screen, cohort, repeats=repeats, seed=seed)
            row |= {
                "pass the screen": screen.output.n_features,
                "pass in any resample": int((shares > 0).sum()),
                "pass in every resample": int((shares == 1).sum()),
            }
        counts = (f"{count:,}" for count in TYPES[name][1:] if isinstance(count, int))
        rows[TYPES[name].label] = row | {
            "after lasso": len({term.partition("=")[0] for term in fitted.output.names}),
            "the paper's": " → ".join(counts),
        }
    order = max((list(row) for row in rows.values()), key=len)
    table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="type"), order)
    return table.convert_dtypes()


def resampled_screen(screen: Fitted, cohort: Cohort, *, repeats: int, seed: int) -> np.ndarray:
    """For each feature, the share of the training sets of repeated 10-fold CV that it passes in."""
    step, values = screen.recipe.step, screen.inputs[0].output.values
    assert isinstance(step, AnovaScreen)
    groups, rng = cohort.outcome.strata[screen.patients], np.random.default_rng(seed)
    passes = np.zeros(values.shape[1])
    for _ in range(repeats):
        folds = stratified_folds(groups, SCREEN_FOLDS, rng)
        for fold in range(SCREEN_FOLDS):
            rows = np.flatnonzero(folds != fold)
            passes += anova_p_values(values, groups[rows], rows=rows) < step.p
    return passes / (repeats * SCREEN_FOLDS)


def screened_values(
    selected: Mapping[str, Fitted], cohort: Cohort, *, limit: int = 100
) -> dict[str, pd.DataFrame]:
    """For heatmaps: patients × each type's most significant features, as z-scores.

    The features run from those highest in non-responders to those highest in responders.
    """
    frames = {}
    for name, fitted in selected.items():
        if name != "clinical" and (screen := fitted.part(AnovaScreen)).output.n_features:
            values = screen.frame(cohort)
            scores = (values - values.mean()) / values.std()
            lead = settled(scores[cohort.outcome.strata[screen.patients] == 1].mean().to_numpy())
            strongest = np.argsort(-np.abs(lead), kind="stable")[:limit]
            order = strongest[np.argsort(-lead[strongest], kind="stable")]
            title = f"{TYPES[name].label}: {len(order)} of {len(lead):,}"
            frames[title] = scores.iloc[:, order]
    return frames


def recovery(shares: pd.Series, cohort: Cohort) -> dict[str, float]:
    """The share of planted features among the molecular terms chosen, and in their layers.

    `shares` holds how often each term was chosen.
    """
    planted, log_odds = cohort.truth["planted"], cohort.truth["log_odds"][cohort.patients]
    chosen = shares[shares.index.astype(str).str.contains(":")]
    layers = {term.partition(":")[0] for term in chosen.index}
    n_planted = sum(name.partition(":")[0] in layers for name in planted)
    n_features = sum(cohort.layer(name).values.shape[1] for name in layers)
    return {
        "planted.share_of_chosen": chosen.filter(planted).sum() / chosen.sum()
        if layers
        else np.nan,
        "planted.true_auc": auc(cohort.outcome.strata == 1, log_odds.to_numpy()),
        "planted.share_of_all": n_planted / n_features if layers else np.nan,
    }
