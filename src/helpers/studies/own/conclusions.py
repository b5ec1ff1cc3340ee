"""What the results on a user's cohort allow one to say."""

from helpers.cohorts.outcomes import CompetingRisks
from helpers.evaluation.metrics import CHANCE, METRIC_NAMES
from helpers.evaluation.results import Evaluation
from helpers.models.recommended import FOLDS
from helpers.studies.own.plan import Plan

#: Few real predictors do better than this.
TOO_GOOD = {"auc": 0.97, "c_index": 0.9, "kappa": 0.95}
_AT_CHANCE = {
    True: "as it should be.",
    False: "**over three standard errors from chance**. Luck does that once in a hundred runs or "
    "so: `--profile paper` shuffles ten times as often.",
}


def aliases(evaluation: Evaluation, plan: Plan) -> Evaluation:
    """The results under their other names: the model is the recommended one, perhaps clinical."""
    same = {"recommended": "leak_free", "permuted.recommended": "permuted.leak_free"}
    if not plan.has_biomarkers:
        same["clinical_only"] = "leak_free"
    return Evaluation({alias: evaluation[key] for alias, key in same.items()})


def conclusions(evaluation: Evaluation, plan: Plan) -> str:
    headline, control = evaluation["leak_free"], evaluation["permuted.leak_free"]
    metric, chance = METRIC_NAMES[headline.metric], CHANCE[headline.metric]
    verdict = "better" if headline.beats_chance else "not shown to be better"
    sentences = [
        f"On patients that it had not seen, the model's {metric} is **{headline.interval:z.2f}**, "
        f"which is {verdict} than chance ({chance:g}). On shuffled outcomes it is "
        f"{control.mean:z.2f}, {_AT_CHANCE[control.at_chance]}",
        _added_value(evaluation, plan),
    ]
    if headline.n_empty:
        sentences.append(
            f"{headline.n_empty} of the {len(headline.values)} fits found nothing to use, and "
            "count at chance."
        )
    if headline.n_unconverged:
        sentences.append(f"**{headline.n_unconverged} fits did not converge.**")
    if headline.mean > TOO_GOOD[headline.metric]:
        sentences.append(
            "So high a figure is rare. The checks look at one column at a time: make sure that "
            "every term of the model is known before the outcome is."
        )
    if isinstance(plan.cohort.outcome, CompetingRisks):
        sentences.append("The model predicts the first event of any cause.")
    return "\n\n".join(sentences)


def _added_value(evaluation: Evaluation, plan: Plan) -> str:
    if not plan.has_biomarkers:
        return (
            "Every column was taken as a clinical variable. To learn what some of them add to the "
            "others, name those that the clinic already has with `--clinical`."
        )
    if plan.cohort.outcome.n_scarce <= FOLDS + 1:
        return "There are too few of the rarer outcome to try the biomarkers in every training set."
    if "clinical_only" not in evaluation:
        return "There is no clinical variable to compare with, so added value is unknown."
    model, clinical = evaluation["leak_free"], evaluation["clinical_only"]
    lead = model.minus(clinical)
    clinic = f"The clinical variables listed above reach {clinical.interval:z.2f}."
    if plan.is_guessed:
        return (
            f"{clinic} The other columns change that by {lead:+z.2f}. **This is not yet added "
            "value**: the two were told apart by their headers, so some markers may be clinical "
            "variables. Name those that the clinic already has with `--clinical`."
        )
    verdict = "add to" if model.improves_on(clinical) else "are not shown to add to"
    return f"{clinic} The biomarkers {verdict} them: the difference is {lead:+z.2f}."
