"""Race ORACLE's permutation test against plain R, on the same shuffles and folds.

    python benchmarks/oracle_permutation.py [--rscript Rscript] [--shuffles 99]

R needs glmnet 5.0 or later. Exits 1 if the two disagree.
"""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from oracle_noise import oracle
from racing import Outcome, cpu_seconds, report, run_r

from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.permutation import cut_off_test, permutation_p
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import Apparent
from helpers.models.fitted import Fitted
from helpers.models.recipe import Learned, Training
from helpers.studies.oracle.parameters import LAYER, PREDICTORS, OracleParameters
from helpers.studies.oracle.simulated import simulate
from helpers.studies.oracle.steps import ALPHAS, AlphaSearch

SEED = 1
#: glmnet stops short of its optimum, which can reorder near ties among patients and alphas.
TOLERANCE, SHARE_AGREEING = 0.1, 0.8


@dataclass(frozen=True)
class Watched(AlphaSearch):
    """Notes the shuffled outcomes that it was given, so that R can have the same."""

    def fit(self, training: Training) -> Learned:
        learned = super().fit(training)
        return replace(learned, details={**learned.details, "outcome": training.outcome})


def arrangement(fitted: Fitted) -> list[np.ndarray]:
    details = fitted.part(Watched).learned.details
    return [details["outcome"].time, details["outcome"].event, details["fold_of"] + 1]


def race(rscript: str, shuffles: int = 99) -> Outcome:
    cohort, model = simulate(OracleParameters(seed=SEED)), oracle(AlphaSearch())
    seconds = cpu_seconds(lambda: cut_off_test(cohort, model, shuffles=shuffles, seed=SEED), 1)
    test = cut_off_test(cohort, model, shuffles=shuffles, seed=SEED)

    arm = Arm(oracle(Watched()), keep=arrangement)
    watched = evaluate(cohort, {"real": arm, "null": arm.shuffled(shuffles)}, Apparent(), seed=SEED)
    time, event, folds = np.array(watched["real"].kept + watched["null"].kept).transpose(1, 2, 0)
    clinical, proteins = cohort.clinical[list(PREDICTORS)], cohort.layer(LAYER).values
    answer = run_r(
        rscript,
        Path(__file__).with_suffix(".R"),
        "permutation_test",
        clinical=clinical.fillna(clinical.mean()),
        proteins=proteins.fillna(proteins.mean()),
        time=time,
        event=event,
        folds=folds,
        alphas=ALPHAS,
    )
    theirs = np.array(answer["statistics"])
    ours = np.nan_to_num([test.observed, *test.shuffled], nan=-1)  # R's mark for "no cut"
    agreeing = float(np.mean(abs(ours - theirs) <= TOLERANCE))
    p = permutation_p(theirs[0], theirs[1:])
    return Outcome(
        f"ORACLE, permutation test with {shuffles} shuffles",
        f"{cohort.n_patients} × {clinical.shape[1] + proteins.shape[1]}",
        answer["seconds"],
        seconds,
        4,
        f"p = {test.p:.2f}, R's {p:.2f}; {agreeing:.0%} of statistics within {TOLERANCE}",
        agreeing >= SHARE_AGREEING and abs(test.p - p) <= 2 / shuffles,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--shuffles", type=int, default=99)
    arguments = parser.parse_args()
    return report([race(arguments.rscript, arguments.shuffles)])


if __name__ == "__main__":
    sys.exit(main())
