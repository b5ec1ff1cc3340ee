"""Sentences made from a run's results."""

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.results import Evaluation, Result
from helpers.models.fitted import Fitted
from helpers.studies.luad.variables import EXPRESSION, MUTATIONS

CHECKLIST_ANSWERS = {
    "15": "A score, and the probability of an event by set times. High risk is a score above the "
    "median of the development patients."
}
_READINGS = {
    "leak_free": "All types, leak-free",
    "clinical_only": "Clinical only",
    "as_published": "All types with adjuvant, as published",
    "with_adjuvant.leak_free": "All types with adjuvant, leak-free",
    "with_adjuvant.clinical_only": "Clinical with adjuvant",
}


def _added_value(model: Result, clinical: Result) -> str:
    """What a paired gain in C over the clinical variables allows one to say."""
    gain = model.minus(clinical)
    if model.improves_on(clinical):
        verdict = "the genes add to the clinical variables"
    elif gain.high < 0:
        verdict = "the model with genes does worse than the clinical variables alone"
    else:
        verdict = "these patients do not show that the genes add to the clinical variables"
    return f"The paired difference is {gain:+.3f}: {verdict}."


def headline(evaluation: Evaluation) -> str:
    model, clinical = evaluation["leak_free"], evaluation["clinical_only"]
    return (
        f"**Leak-free, the integrated model has a test C of {model.interval:.3f}, and the clinical "
        f"variables alone {clinical.interval:.3f}.** {_added_value(model, clinical)} "
        f"The intervals cover {model.interval.covers}."
    )


def readings(evaluation: Evaluation) -> str:
    everyone, training = evaluation["as_published"], evaluation["with_adjuvant.leak_free"]
    one_se = evaluation["one_se.as_published"]
    return (
        f"With the paper's variables, C is {everyone.mean:.3f} if the filters and screens see all "
        f"patients and {training.mean:.3f} if they see each training set alone. The paper leaves "
        "this open, and we attribute neither reading to it. Under its one-SE rule the first "
        f"reading gives {one_se.mean:.3f}, with {one_se.n_empty} of {len(one_se.values):,} models "
        "empty."
    )


def readings_table(evaluation: Evaluation) -> pd.DataFrame:
    """The headline models under each reading of the paper, and under both penalty rules."""
    rows = {
        f"{name}; {rule}": evaluation[prefix + arm]
        for prefix, rule in {"": "lambda.min", "one_se.": "one-SE"}.items()
        for arm, name in _READINGS.items()
    }
    return Evaluation(rows).table().rename_axis("model")


def validation(shared: Cohort, name: str) -> str:
    other = shared.validation[name]
    return (
        f"Its {other.n_patients:,} patients have {other.outcome.n_events:,} events, and it shares "
        f"{shared.layer(EXPRESSION).values.shape[1]:,} genes with the development cohort."
    )


def control(evaluation: Evaluation) -> str:
    leak_free, published = evaluation["permuted.leak_free"], evaluation["permuted.as_published"]
    verdict = "at chance" if leak_free.at_chance else "**not at chance: distrust this run**"
    return (
        f"On shuffled outcomes the leak-free C is {leak_free.interval:.3f}, which is {verdict}. "
        f"Screening on all patients gives {published.interval:.3f} on the same pure noise."
    )


def verdicts(claims: pd.DataFrame, cohort: Cohort) -> str:
    if not cohort.is_papers_cohort:
        return "These are not the paper's patients, so they neither confirm nor refute its results."
    counts = "; ".join(f"{name}: {n}" for name, n in claims["verdict"].value_counts().items())
    return (
        f"The paper's {len(claims)} claims, by their rules: {counts}. Its patient list is not "
        "published and ours differs, so a gap is a difference between two analyses and no more."
    )


def planted(final: Fitted, cohort: Cohort) -> str:
    """For a simulated cohort: how much of the final model is what was planted."""
    truth = cohort.truth
    genes = {f"{EXPRESSION}:{g}" for g in (*truth["harmful_genes"], *truth["protective_genes"])}
    mutations = {f"{MUTATIONS}:{gene}" for gene in truth["harmful_mutations"]}
    expressed, mutated = (
        {term for term in final.terms if term.startswith(f"{name}:")}
        for name in (EXPRESSION, MUTATIONS)
    )
    return (
        f"In this simulated cohort, {len(expressed & genes)} of the final model's "
        f"{len(expressed)} expressed genes belong to the two planted modules, and its "
        f"{len(mutated)} mutated genes include {len(mutated & mutations)} of the "
        f"{len(mutations)} that were planted."
    )
