"""Race one repeat of the nested elimination against plain R, and check that the results agree.

    python benchmarks/ihc_elimination.py --rscript PATH

R runs the same Newton solver twice: refitting without every marker, as `drop1` does, which is the
race; and with our bounds ported to it, which shows how much of the lead is the language's.
Both sides get one thread. The exit status is 1 if a race disagrees or misses its target.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from racing import Outcome, cpu_seconds, report, run_r
from scipy.special import softmax

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import KFold
from helpers.models.fitting import fit
from helpers.models.multinomial_step import Multinomial
from helpers.models.steps import indicators
from helpers.studies.ihc import simulated, steps
from helpers.studies.ihc.cases import select_cases
from helpers.studies.ihc.paper import STAINS, Parameters

TARGET = 4
PROBABILITY_TOLERANCE = 1e-5


def cohorts() -> dict[str, Cohort]:
    parameters = Parameters()
    archival = simulated.SERIES[0]
    tenfold = replace(archival, name="tenfold", counts=tuple(10 * n for n in archival.counts))
    larger = simulated.simulate_series(tenfold, np.random.default_rng(parameters.seed))
    discovery = select_cases(simulated.simulate(parameters), parameters).discovery
    return {**discovery, "tenfold": select_cases(larger, parameters).development}


def race(cohort: Cohort, rscript: str, repeats: int) -> Outcome:
    stains, step = steps.scored_stains(cohort), steps.Eliminate()
    arms = {"nested": Arm(stains.then(step, Multinomial()), keep=steps.panel_of)}
    splitter = KFold(folds=10, repeats=1)
    seconds = cpu_seconds(lambda: evaluate(cohort, arms, splitter, seed=1), repeats)
    ours = evaluate(cohort, arms, splitter, seed=1)["nested"]
    folds, probabilities = np.empty(cohort.n_patients), np.empty((cohort.n_patients, 5))
    for fold, split in enumerate(ours.splits, start=1):
        folds[split.test], probabilities[split.test] = fold, softmax(split.test_output, axis=1)

    scores = fit(stains, cohort, seed=1).output
    encoding, markers = indicators(scores), cohort.layer(STAINS).values.columns
    inputs = {
        "x": encoding.apply(scores).values,
        "owners": encoding.columns + 1,
        "codes": cohort.outcome.strata,
        "folds": folds,
        "penalty": step.penalty,
        "bar": step.auc_bar,
        "repeats": repeats,
    }
    script = Path(__file__).with_suffix(".R")
    plain, bounded = (run_r(rscript, script, "nested", bounded=on, **inputs) for on in (0, 1))
    results = [plain["result"], bounded["result"]]
    same = all(
        [tuple(markers[np.array(panel) - 1]) for panel in result["panels"]] == ours.kept
        for result in results
    )
    gap = max(np.abs(probabilities - result["probabilities"]).max() for result in results)
    return Outcome(
        "IHC, one repeat of nested elimination",
        f"{cohort.n_patients:,} × {len(markers)}",
        plain["seconds"],
        seconds,
        TARGET,
        f"{'same' if same else 'OTHER'} panels, probabilities within {gap:.0e}; "
        f"{bounded['seconds'] / seconds:.1f}× if R gets our bounds",
        bool(same and gap < PROBABILITY_TOLERANCE),
    )


def races(rscript: str, repeats: int = 3) -> Iterator[Outcome]:
    return (race(cohort, rscript, repeats) for cohort in cohorts().values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an Rscript with jsonlite")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each side")
    arguments = parser.parse_args()
    return report(races(arguments.rscript, arguments.repeats))


if __name__ == "__main__":
    sys.exit(main())
