"""Race the LUAD study's 14 feature sets, leak-free and as published, against R.

    python benchmarks/luad.py --rscript PATH [--data DIR] [--splits N]

PATH is an Rscript with glmnet 5.0 or later, survival and jsonlite. With --data the patients are
TCGA's; without, they are simulated at the paper's size. Both sides get the same candidate genes,
splits and inner folds, and one thread, and both share each screen among the sets that use it. R is
given the clinical variables already imputed. The exit status is 1 if the race misses its target or
the C-indices disagree.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from racing import Outcome, cpu_seconds, report, run_r

from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import Holdout
from helpers.models.fitted import Fitted
from helpers.models.fitting import fit
from helpers.models.folds import stratified_folds
from helpers.models.recipe import Learned, Training
from helpers.models.steps import ElasticNet
from helpers.studies.luad import STUDY
from helpers.studies.luad.feature_sets import FeatureSets
from helpers.studies.luad.recipes import LASSO, Inputs
from helpers.studies.luad.variables import follow_up

SCRIPT = Path(__file__).with_suffix(".R")
TARGET = 4
#: glmnet stops short of the exact solution, so now and then it takes a neighbouring penalty. The
#: test C-indices must agree this closely on average.
C_TOLERANCE = 0.005


@dataclass(frozen=True)
class InnerFolds(ElasticNet):
    """Reports the folds that the lasso draws: a step's kind seeds its draws."""

    def fit(self, training: Training) -> Learned:
        assert training.outcome is not None
        folds = stratified_folds(training.outcome.strata, LASSO.folds, training.rng)
        return Learned(self._empty(training).transforms, {"folds": folds})


def folds_and_inputs(fitted: Fitted) -> tuple[np.ndarray, np.ndarray]:
    return fitted.learned.details["folds"], fitted.inputs[0].output.values


def race(rscript: str, data: Path | None = None, splits: int = 3, seed: int = 1) -> Outcome:
    if data:
        cohort = STUDY.public(STUDY.parameters(data=data))
    else:
        cohort = STUDY.simulate(STUDY.parameters(profile="paper", seed=seed))
    baseline, splitter = Inputs.of(cohort), Holdout(repeats=splits)
    papers, ours = baseline.with_adjuvant(cohort), []

    def compare_sets() -> None:
        sets = FeatureSets.evaluate(cohort, baseline, papers, splitter, seed=seed)
        protocols = ("leak_free", "as_published")
        ours[:] = [
            sets.result(name, each, "min").means for each in protocols for name in sets.names
        ]

    seconds = cpu_seconds(compare_sets, repeats=1)

    arms = {
        "baseline": Arm(baseline.clinical.then(InnerFolds()), keep=folds_and_inputs),
        "papers": Arm.as_published(papers.clinical.then(InnerFolds()), keep=folds_and_inputs),
    }
    drawn = evaluate(cohort, arms, splitter, seed=seed)
    folds = np.zeros((cohort.n_patients, splits))
    for column, split in zip(folds.T, drawn["baseline"].splits, strict=True):
        column[split.train] = split.kept[0] + 1
    fpkm, mutated = (
        fit(next(genes.parts()), cohort, seed=seed).output.values
        for genes in baseline.filtered.values()
    )
    theirs = run_r(
        rscript,
        SCRIPT,
        "splits",
        time=follow_up(cohort).time,
        event=follow_up(cohort).event,
        folds=folds,
        baseline=np.dstack([imputed for _, imputed in drawn["baseline"].kept]),
        papers=drawn["papers"].kept[0][1],
        fpkm=fpkm,
        mutated=mutated,
    )
    gaps = np.abs(np.array(ours) - theirs["c_index"])
    return Outcome(
        f"LUAD, {splits} splits of 14 feature sets under both protocols",
        f"{cohort.n_patients} × {fpkm.shape[1] + mutated.shape[1]:,}, {cohort.kind}",
        theirs["seconds"],
        seconds,
        TARGET,
        f"C within {gaps.mean():.4f} on average, {gaps.max():.3f} at most",
        bool(gaps.mean() <= C_TOLERANCE),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--data", type=Path, help="the folder of public cohorts")
    parser.add_argument("--splits", type=int, choices=range(1, 51), default=3, metavar="1..50")
    options = parser.parse_args()
    return report([race(options.rscript, options.data, options.splits)])


if __name__ == "__main__":
    sys.exit(main())
