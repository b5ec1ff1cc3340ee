"""A methods paragraph, made from the recipe and the splits that were run."""

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.metrics import METRIC_NAMES
from helpers.evaluation.results import Result
from helpers.models.recipe import Recipe, Source

#: Variables past this many are counted, and not named.
NAMED = 40


def predictors_text(model: Recipe) -> str:
    sources = dict.fromkeys(part.step for part in model.parts() if isinstance(part.step, Source))
    columns = model.variables
    layers = dict.fromkeys(source.layer for source in sources if source.layer)
    rest = f" and {len(columns) - NAMED:,} more" if len(columns) > NAMED else ""
    parts = [f"the variables {', '.join(columns[:NAMED])}{rest}"] if columns else []
    return " and ".join(parts + [f"the layer {name}" for name in layers])


def steps_text(model: Recipe, kinds: tuple[str, ...] | None = None) -> str:
    """A sentence for each step, or for those of some kinds; numbered if there are several."""
    steps = (step for step in model.steps() if kinds is None or step.kind in kinds)
    # A step that several inputs share goes where it last runs, so after all that precede it.
    sentences = list(dict.fromkeys(f"{step}." for step in reversed(list(steps))))[::-1]
    if len(sentences) == 1:
        return sentences[0]
    return " ".join(f"({number}) {text}" for number, text in enumerate(sentences, start=1))


def patients_text(cohort: Cohort) -> str:
    excluded = "; ".join(f"{reason}: {count:,}" for reason, count in cohort.flow.exclusions)
    start = f" of {cohort.flow.n_start:,} (excluded: {excluded})" if excluded else ""
    simulated = " simulated" if cohort.kind == "simulated" else ""
    return f"{cohort.n_patients:,}{simulated} patients{start}"


def methods_paragraph(cohort: Cohort, result: Result, *, seed: int, version: str) -> str:
    model = result.arm.model
    interval = (
        "Nadeau and Bengio's correction for overlapping splits, with the variance doubled"
        if result.splitter.resamples
        else "the jackknife"
    )
    n_tested = len(result.patients)
    with_layers = f", of whom {n_tested:,} had the model's layers" * (n_tested < cohort.n_patients)
    steps = steps_text(model)
    return (
        f"We analysed {patients_text(cohort)}{with_layers}. {cohort.source} The outcome was "
        f"{cohort.outcome.name}, and the candidate predictors were {predictors_text(model)}. "
        f"The model was built by these steps: {steps} Its "
        f"{METRIC_NAMES[result.metric]} was estimated by {result.splitter.description}, with every "
        f"step repeated in each training set; {result.n_empty} of {len(result.values):,} fits "
        "were empty and counted at chance. The 95% interval uses "
        f"{interval}, and covers {result.interval.covers}. The analysis used "
        f"biomarker-compendium {version} with seed {seed}."
    )
