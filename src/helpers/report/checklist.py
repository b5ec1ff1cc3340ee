"""The TRIPOD+AI checklist (Collins et al., BMJ 2024;385:e078378), in our own words."""

from collections.abc import Mapping

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Classes, Survival
from helpers.evaluation.metrics import METRIC_NAMES
from helpers.evaluation.results import Result
from helpers.report.methods import patients_text, predictors_text, steps_text

OPEN = "For the author"

ITEMS = {
    "1": "A title that names the model's purpose, patients and outcome",
    "2": "The abstract",
    "3a": "The clinical setting, and why a model is needed",
    "3b": "Who the model is for, and who will use it",
    "3c": "Known health inequalities in this setting",
    "4": "The aims: development, validation or both",
    "5a": "Where the data came from",
    "5b": "When patients were enrolled and followed",
    "6a": "The centres and the kind of care",
    "6b": "Who was eligible",
    "6c": "Treatments, and how they were handled",
    "7": "Cleaning and quality checks",
    "8a": "The outcome and its timing",
    "8b": "Who judged the outcome",
    "8c": "Whether they were blinded",
    "9a": "How the candidate predictors were chosen",
    "9b": "How and when each predictor was measured",
    "9c": "Who judged any subjective predictor",
    "10": "Why the sample is large enough",
    "11": "Missing values",
    "12a": "How patients were divided",
    "12b": "How predictors were transformed",
    "12c": "The kind of model, its tuning and its internal validation",
    "12d": "Differences between centres: method",
    "12e": "The measures of performance",
    "12f": "Any updating of the model: method",
    "12g": "How predictions were made for evaluation",
    "13": "Any handling of class imbalance",
    "14": "Any handling of fairness",
    "15": "What the model outputs, and any cut-off",
    "16": "How development and evaluation data differ",
    "17": "Ethical approval and consent",
    "18a": "Funding",
    "18b": "Conflicts of interest",
    "18c": "The protocol",
    "18d": "Registration",
    "18e": "Access to the data",
    "18f": "Access to the code",
    "19": "Involvement of patients and the public",
    "20a": "The flow of patients",
    "20b": "Their characteristics",
    "20c": "Evaluation patients beside development patients",
    "21": "Patients and events in each analysis",
    "22": "The model in full",
    "23a": "Performance, with intervals",
    "23b": "Differences between centres: results",
    "24": "Any updating of the model: results",
    "25": "What the results mean",
    "26": "Limitations",
    "27a": "Poor or missing inputs in use",
    "27b": "What users must do and know",
    "27c": "What research should follow",
}


def checklist(cohort: Cohort, result: Result, known: Mapping[str, str]) -> pd.DataFrame:
    """A row an item: answered where the run knows, else open. `known` adds answers by number."""
    answers = _answers(cohort, result) | dict(known)
    table = pd.DataFrame({"asks for": ITEMS, "answer": answers}, index=list(ITEMS))
    return table.fillna(OPEN).rename_axis("item")


def _answers(cohort: Cohort, result: Result) -> dict[str, str]:
    model, outcome, design = result.arm.model, cohort.outcome, result.splitter.description
    output = "A score and a probability"
    if isinstance(outcome, Classes):
        output = "A probability for each class"
    cut_off = steps_text(model, ("choosing a cut-off",))
    timed = f", in {outcome.unit}" if isinstance(outcome, Survival) else ""
    imputed = steps_text(model, ("imputing",))
    tested = result.cohort.outcome.take(result.patients)
    return {
        "5a": cohort.source,
        "8a": f"{outcome.name}{timed}. {OPEN}: how it was assessed.",
        "9a": f"The candidates were {predictors_text(model)}. {OPEN}: why these.",
        "11": (f"Within each training set: {imputed}" if imputed else "No value was imputed.")
        + " A patient without one of a model's layers is left out of that model.",
        "12a": f"Evaluated by {design}; the final model uses all development patients.",
        "12b": "See 12c.",
        "12c": f"Repeated in each training set: {steps_text(model)}",
        "12g": "By the same operations that model.json stores.",
        "13": "None: no resampling or weighting of classes.",
        "15": f"{output}. {cut_off}" if cut_off else f"{output}, without a cut-off.",
        "18f": "The executed notebook, with run.json for parameters and versions.",
        "20a": f"{patients_text(cohort)}.",
        "20b": "Table 1 of the report.",
        "21": f"{len(tested):,} patients tested"
        + ("." if isinstance(tested, Classes) else f", {tested.n_events:,} with the event."),
        "22": "model.json.",
        "23a": f"Leak-free {METRIC_NAMES[result.metric]} {result.interval:.3f}. {OPEN}: subgroups.",
        "27a": "Scoring refuses an absent predictor or unseen level, and flags imputed values "
        "and those far outside the training range.",
    }
