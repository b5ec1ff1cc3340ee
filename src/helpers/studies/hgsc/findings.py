"""The notebook's sentences, made from its results. They are Markdown, and hold no user's text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.results import Evaluation
from helpers.models.transforms import settled
from helpers.studies.hgsc.design import ANCESTRY, GENOTYPES, TYPES
from helpers.studies.hgsc.grid import Grid
from helpers.studies.hgsc.method import FEWEST_IN_GROUP, baseline_columns, data_types
from helpers.studies.hgsc.validation import BY_COMPONENTS, BY_GENOTYPES, Validation

MODEL_NOTES = (
    "The second lasso is fitted to variables already chosen on the same patients, so its "
    "probabilities are too extreme. Use the score to rank patients.",
    "The cut-off gave a sensitivity above 90% on out-of-fold scores. Check it on new patients.",
)
CHECKLIST_ANSWERS = {
    "15": "A score and a probability. High risk is a score above the highest cut-off that gives "
    "a sensitivity above 90% on out-of-fold scores."
}


def types_found(cohort: Cohort) -> str:
    found = data_types(cohort)
    text = f"It has {len(found)} of the nine types of data."
    if lacking := [kind.label for name, kind in TYPES.items() if name not in found]:
        text += (
            f" Absent, or known for under {FEWEST_IN_GROUP} patients of either response, and so "
            f"left out: {', '.join(lacking)}."
        )
    if "clinical" in found:
        text += f" The clinical type is {len(baseline_columns(cohort))} baseline variables."
    if unused := set(cohort.layers) - {*TYPES, GENOTYPES, ANCESTRY}:
        text += (
            f" Layers left out because the study does not know their names: {len(unused)}. "
            f"It knows {', '.join(f'`{name}`' for name in list(TYPES)[1:])}."
        )
    return text


def of_grid(grid: Grid) -> str:
    best, means = grid.ranking[0], grid.summary()["mean AUC"].tolist()
    n = len(grid.shuffled_leak_free[best].repeats)
    shuffles = f"{n} shuffles" if n > 1 else "one shuffle, which is only a rough guide,"
    text = (
        f"The best model as published, {best}, has an AUC of {grid.as_published[best].mean:.2f}; "
        f"leak-free it has {grid.leak_free[best].interval:.2f}. The average model has "
        f"{means[0]:.2f} as published and {means[1]:.2f} leak-free. On {shuffles} it has "
        f"{means[2]:.2f} and {means[3]:.2f}."
    )
    clinical = grid.leak_free.get(TYPES["clinical"].label)
    if clinical and settled(clinical.mean) < 0.5:
        text += (
            f" The clinical model fell below chance, to {clinical.mean:.2f}, which inflates every "
            "gain on it."
        )
    return text


def of_design(found: Validation | None) -> str:
    if found is None:
        return (
            f"Left out: no type of data is shared by {FEWEST_IN_GROUP} patients of each response "
            "in both cohorts."
        )
    (split,) = found.tested.splits
    text = (
        f"The cohorts share enough for {len(found.as_published)} models. {found.headline} is "
        f"fitted to {len(split.train)} patients and tested on {len(split.test)}."
    )
    if BY_COMPONENTS not in found.external:
        return text + " Both ancestry adjustments are left out: the cohorts share no genotypes."
    if BY_GENOTYPES not in found.external:
        return text + " Ancestry components are given, but no genotypes for the lasso adjustment."
    return text


def of_validation(found: Validation) -> str:
    auc = found.headline_intervals()
    text = (
        f"The frozen {found.headline} model has a validation AUC of {auc['validation']:.2f}. "
        f"That differs by {auc['validation minus as published']:+z.2f} from its as-published "
        f"{auc['as published'].estimate:.2f}, and by {auc['validation minus leak-free']:+z.2f} "
        f"from its leak-free {auc['leak-free'].estimate:.2f}."
    )
    if found.tested.n_empty:
        return text + " The model is empty: it gives every patient one score."
    if gain := auc.get("validation gain on clinical"):
        text += f" Its gain on the clinical model is {gain:+z.2f}."
    return text


def of_control(evaluation: Evaluation) -> str:
    honest, published = evaluation["permuted.leak_free"], evaluation["permuted.as_published"]
    verdict = "within" if honest.at_chance else "**not** within"
    return (
        f"Over {len(honest.repeats)} shuffles of the outcome, the leak-free AUC is "
        f"{honest.mean:.2f}, {verdict} three standard errors of chance. As published it is "
        f"{published.mean:.2f}."
    )


def of_noise(metrics: Mapping[str, Any]) -> str:
    text = (
        f"In {metrics['noise.n_draws']} draws of the outcome, the published protocol averages an "
        f"AUC of {metrics['noise.as_published.auc']:.2f} on pure noise. The model is empty, and "
        f"scores 0.5, in {metrics['noise.empty_share']:.0%} of them."
    )
    rest = metrics["noise.as_published.auc_if_not_empty"]
    return text if rest is None else f"{text} The others average **{rest:.2f}**."


def of_recovery(metrics: Mapping[str, Any]) -> str:
    if metrics["planted.share_of_chosen"] is None:
        return "No leak-free fit chose a molecular feature, so none of those planted was found."
    return (
        f"Of the molecular features that the leak-free fits chose, "
        f"{metrics['planted.share_of_chosen']:.0%} were planted by the simulation; choosing at "
        f"random would give {metrics['planted.share_of_all']:.1%}. The true log odds, which no "
        f"model sees, have an AUC of {metrics['planted.true_auc']:.2f} in these patients."
    )


def of_agreement(coefficients: pd.DataFrame | None) -> str:
    if coefficients is None:
        return "Left out: it needs python-glmnet, and a lasso of at least two variables."
    ours, theirs = coefficients.to_numpy().T
    return (
        f"At the same penalty, python-glmnet keeps {np.count_nonzero(theirs)} of {len(theirs)} "
        f"variables and we keep {np.count_nonzero(ours)}. The largest coefficient is "
        f"{np.abs(ours).max():.2f}, and the largest difference {np.abs(ours - theirs).max():.1g}."
    )


def conclusion(cohort: Cohort, headline: str, evaluation: Evaluation) -> str:
    auc = evaluation["leak_free"].interval
    shown = f"{'' if evaluation['leak_free'].beats_chance else 'not clearly '}better than chance"
    published, shuffled = evaluation["as_published"], evaluation["permuted.as_published"]
    lines = [
        f"Leak-free, the {headline} model has an AUC of **{auc:.2f}**, which is {shown}.",
        f"As published, the same model on the same patients has "
        f"{published.mean:.2f}, and {shuffled.mean:.2f} when the outcomes are shuffled.",
    ]
    if (clinical := evaluation.get("clinical_only")) and headline != TYPES["clinical"].label:
        gain = evaluation["leak_free"].minus(clinical)
        clear = evaluation["leak_free"].improves_on(clinical)
        n, n_shared = len(clinical.patients), len(evaluation["leak_free"].patients)
        shared = "them" if n == n_shared else f"the {n_shared} who have the headline's data"
        lines.append(
            f"The clinical variables alone have {clinical.mean:.2f} on {n} patients. On {shared}, "
            f"the difference is {gain:+z.2f}: {'a' if clear else 'no'} clear gain."
        )
    lines.append(f"The recommended model has {evaluation['recommended'].interval:.2f}.")
    if cohort.kind == "simulated":
        lines.append("These patients are simulated: the figures describe the method, not a cancer.")
    return "\n".join(f"- {line}" for line in lines)
