"""The parts of a user's report that depend on the kind of outcome and on the checks."""

from dataclasses import replace

import pandas as pd

from helpers.cohorts.outcomes import Binary, Classes
from helpers.errors import listing
from helpers.evaluation.checks import BATCH, Checks
from helpers.evaluation.classes import Calls
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.results import Result
from helpers.evaluation.survival import risk_groups, survival_by_group
from helpers.models.fitted import Fitted
from helpers.report.classes import calls_figure
from helpers.report.performance import roc_figure
from helpers.report.survival import survival_figure
from helpers.runs.notebook import Run
from helpers.runs.review import Review
from helpers.runs.shown import literal
from helpers.studies.own.plan import Plan


def show_predictions(run: Run, result: Result) -> None:
    """The out-of-sample predictions of the first repeat, drawn to suit the outcome."""
    tested = result.out_of_sample()
    outcome = result.cohort.outcome.take(tested.pop("position").to_numpy())
    run.table("out_of_sample", tested, "Each patient's scores when held out.", rows=0)
    if isinstance(outcome, Classes):
        calls = Calls.out_of_sample(result)
        run.figure("calls", calls_figure(calls), "Held-out calls, from the first repeat.")
        run.table("by_class", calls.by_class(), "Each class against the rest.")
    elif isinstance(outcome, Binary):
        figure = roc_figure({"First repeat": (outcome.event, tested["percentile"])})
        run.figure("roc", figure, "The ROC curve of the held-out patients.")
    else:
        groups = survival_by_group(outcome, risk_groups(tested["high_risk"]))
        caption = "Held-out patients of the first repeat, cut at each training set's median score."
        run.figure("survival", survival_figure({"Risk groups": groups}, tests=False), caption)
        run.table("risk_groups", groups.table(), caption)


def beyond_batch(run: Run, plan: Plan, checks: Checks, result: Result) -> str:
    """Where a batch is tied to the outcome, what the model adds to knowing the batch."""
    tied = checks.subjects(BATCH)
    if not tied:
        return ""
    # A date enters a model as it was tested: by its rank.
    table = plan.cohort.clinical.copy(deep=False)
    for name in table[tied].select_dtypes("datetime"):
        table[name] = table[name].rank()
    plan = replace(plan, cohort=replace(plan.cohort, clinical=table))
    arms = {
        "batch_only": Plan(plan.cohort, tuple(tied), (), ()).arms()["leak_free"],
        "with_batch": plan.knowing(tied).arms()["leak_free"],
    }
    ran = evaluate(plan.cohort, arms, result.splitter, seed=run.parameters.seed)
    lead = ran["with_batch"].minus(ran["batch_only"])
    run.record(ran.metrics() | lead.metrics("with_batch.minus_batch_only"))
    return (
        f"**{literal(listing(tied))} is tied to the outcome**, and alone reaches "
        f"{ran['batch_only'].interval:z.2f}. A model can score well just by recognising it, so "
        f"judge this one by what it adds to that: **{lead:+z.2f}**.\n\n"
    )


def validate_on(run: Run, review: Review, plan: Plan, name: str) -> None:
    """Refit on what a validation cohort shares, and say what it does not."""
    shared = plan.shared_with(name)
    kept = {*shared.variables, *shared.markers, *shared.layers}
    if lacking := [n for n in (*plan.layers, *plan.variables, *plan.markers) if n not in kept]:
        run.say(f"{literal(name)} lacks {literal(listing(lacking))}, so the model there does too.")
    if shared.has_biomarkers == plan.has_biomarkers and kept:
        review.external(name, shared.models())
    else:
        run.say(f"**Nothing is validated on {literal(name)}**: it lacks what is to be tested.")


def terms_table(final: Fitted, result: Result) -> pd.DataFrame:
    """The final model's terms, those that move the score most first."""
    weights = final.coefficients().rename(columns={"score": "coefficient"})
    inputs = final.inputs[0].output
    spreads = pd.Series(inputs.values.std(axis=0), inputs.names)[weights.index]
    sizes = (weights.abs().max(axis=1) * spreads).round(8)
    weights["SD of the term"] = spreads
    weights["share of fits"] = result.term_shares().reindex(weights.index, fill_value=0)
    return weights.loc[sizes.sort_values(ascending=False, kind="stable").index]
