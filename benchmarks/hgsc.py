"""Race one nested repeat of the HGSC study, over all 129 models, against R.

    python benchmarks/hgsc.py --rscript PATH [--profile paper|quick]

PATH is an Rscript with glmnet 5.0 or later and jsonlite. Both sides get the same simulated
patients, the same outer and inner folds, and one thread, and both prepare each type once for each
training set. The exit status is 1 if the race misses its target or the AUCs disagree.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from racing import Outcome, cpu_seconds, report, run_r

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import KFold
from helpers.models.fitted import Fitted
from helpers.models.fitting import fit
from helpers.models.folds import stratified_folds
from helpers.models.recipe import Learned, Step, Training, clinical
from helpers.models.steps import ElasticNet, LassoSelect
from helpers.studies.hgsc import STUDY
from helpers.studies.hgsc.method import Method

SCRIPT = Path(__file__).with_suffix(".R")
SPLITTER = KFold(repeats=1)
TARGET = 4
#: R is timed with glmnet's defaults, which are approximate and so now and then select other
#: variables. Agreement is judged on this many outer folds, run again to convergence and untimed.
EXACT_FOLDS = 3
#: The models' AUCs in those folds must agree this closely on average.
AUC_TOLERANCE = 0.01


@dataclass(frozen=True)
class SelectionFolds(Step):
    """Reports the inner folds that the selecting lasso draws: a step's kind seeds its draws."""

    kind: ClassVar[str] = LassoSelect.kind

    def fit(self, training: Training) -> Learned:
        assert training.outcome is not None
        return Learned((), {"folds": stratified_folds(training.outcome.strata, 10, training.rng)})


@dataclass(frozen=True)
class FittingFolds(SelectionFolds):
    kind: ClassVar[str] = ElasticNet.kind


def drawn_folds(fitted: Fitted) -> np.ndarray:
    return fitted.learned.details["folds"]


def inner_folds(cohort: Cohort, step: Step, seed: int) -> np.ndarray:
    """Patients × outer folds: the inner fold from 1, or 0 for a test patient."""
    arm = Arm(clinical("age").then(step), keep=drawn_folds)
    result = evaluate(cohort, {"folds": arm}, SPLITTER, seed=seed)["folds"]
    folds = np.zeros((cohort.n_patients, len(result.splits)))
    for column, split in zip(folds.T, result.splits, strict=True):
        column[split.train] = split.kept + 1
    return folds


def race(rscript: str, profile: str = "paper", seed: int = 1) -> Outcome:
    cohort, method = STUDY.simulate(STUDY.parameters(profile=profile, seed=seed)), Method()
    arms = {name: Arm(model) for name, model in method.models(cohort).items()}
    ours: list[np.ndarray] = []

    def nested_repeat() -> None:
        ours[:] = [result.values for result in evaluate(cohort, arms, SPLITTER, seed=seed).values()]

    seconds = cpu_seconds(nested_repeat, repeats=1)
    imputing = fit(method.measured(cohort, "clinical"), cohort, seed=seed)
    encoding = imputing.learned.transforms[0]
    layers = [cohort.layer(name) for name in list(method.selections(cohort))[1:]]
    theirs = run_r(
        rscript,
        SCRIPT,
        "nested_repeat",
        event=cohort.outcome.y,
        selecting=inner_folds(cohort, SelectionFolds(), seed),
        fitting=inner_folds(cohort, FittingFolds(), seed),
        is_counts=[layer.scale == "counts" for layer in layers],
        n_exact=EXACT_FOLDS,
        clinical=encoding.apply(imputing.inputs[0].output).values,
        **{f"layer{number}": layer.values for number, layer in enumerate(layers)},
    )
    gaps = np.abs(np.array(ours)[:, :EXACT_FOLDS] - theirs["exact_auc"])
    default_gap = np.abs(np.mean(ours, axis=1) - theirs["auc"]).mean()
    n_features = sum(layer.values.shape[1] for layer in layers)
    return Outcome(
        f"HGSC, one nested repeat of {len(arms)} models",
        f"{cohort.n_patients} × {n_features:,}",
        theirs["seconds"],
        seconds,
        TARGET,
        f"{(gaps < 1e-9).sum()} of {gaps.size} fold AUCs equal converged glmnet's (mean gap "
        f"{gaps.mean():.4f}); mean gap to its defaults {default_gap:.3f}",
        bool(gaps.mean() <= AUC_TOLERANCE),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--profile", choices=["paper", "quick"], default="paper")
    options = parser.parse_args()
    return report([race(options.rscript, options.profile)])


if __name__ == "__main__":
    sys.exit(main())
