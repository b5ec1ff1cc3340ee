"""How often 95% intervals cover the truth, and how often tests reject on noise.

    python benchmarks/interval_coverage.py [--draws 300] [--outcomes binary survival classes]

Each draw is a simulated cohort and 1,000 further patients. A resampled interval claims to cover
the method's mean performance over cohorts: that is estimated by fitting on as many patients as a
training set has, scoring the further ones, and averaging over the draws. An interval on one test
set claims to cover its own model, which is scored on the further patients that it did not test.
"""

import argparse
import os
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import scenarios
from joblib import Parallel, delayed

from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.forecasts import Forecasts
from helpers.evaluation.metrics import measure
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import External, Holdout, KFold
from helpers.progress import PROGRESS_VARIABLE

DESIGNS = {
    "binary": (120, 108, KFold(folds=10, repeats=2)),
    "survival": (300, 210, Holdout(repeats=30)),
    "classes": (200, 160, KFold(folds=5, repeats=2)),
}
SIGNALS = ("none at all", "absent", "modules")
N_FURTHER, N_VALIDATION, N_FEATURES, HORIZON = 1_000, 100, 200, 730.0
#: The intervals were designed on the draws of seed 2.
SEED = 3


def one_draw(kind: str, signal: str, draw: int) -> list[dict[str, object]]:
    n, n_trained, splitter = DESIGNS[kind]
    rng = np.random.default_rng([SEED, draw])
    planted = "absent" if signal == "none at all" else signal
    everyone = scenarios.simulate(rng, kind, planted, n + N_FURTHER, N_FEATURES)
    if signal == "none at all":
        everyone = replace(everyone, outcome=everyone.outcome.take(rng.permutation(n + N_FURTHER)))
    paper, clinical = scenarios.papers_models(kind)
    arms = {"model": Arm(paper), "clinical": Arm(clinical)}

    def on(further: np.ndarray):
        cohort = everyone.take(np.r_[:n_trained, n + further])
        cohort = cohort.hold_out(np.arange(cohort.n_patients) >= n_trained, "further")
        return evaluate(cohort, arms, External("further"), seed=draw)

    resampled = evaluate(everyone.take(np.arange(n)), arms, splitter, seed=draw)
    large, small = on(np.arange(N_VALIDATION, N_FURTHER)), on(np.arange(N_VALIDATION))
    forecasts, fresh = (Forecasts.of(ran["model"], HORIZON) for ran in (resampled, large))
    (scored,) = large["model"].splits
    true = measure(large["model"].cohort.outcome.take(scored.test), scored.test_output)
    lead = true - large["clinical"].mean
    truths = {name: interval.estimate for name, interval in fresh.measures().items()}
    claims = {
        "metric": (resampled["model"].interval, true),
        "added value": (resampled["model"].minus(resampled["clinical"]), lead),
        **{name: (interval, truths[name]) for name, interval in forecasts.measures().items()},
        "one test set: metric": (small["model"].interval, true),
        "one test set: added value": (small["model"].minus(small["clinical"]), lead),
    }
    rows = [
        {"measure": name, "low": interval.low, "high": interval.high, "true": truth}
        # A pooled slope weighs each model by the spread of its scores.
        | {"weight": fresh.centred.var() if name == "calibration_slope" else 1.0}
        for name, (interval, truth) in claims.items()
    ]
    if kind == "survival":
        rows.append({"measure": "proportional hazards", "p": forecasts.proportional_hazards_p()})
    return [{"outcome": kind, "signal": signal} | row for row in rows]


def coverage(rows: pd.DataFrame) -> float:
    true = rows["true"]
    if not rows.name[0].startswith("one test set"):
        true = (true * rows["weight"]).sum() / rows["weight"][true.notna()].sum()
    return ((rows["low"] - 1e-9 <= true) & (true <= rows["high"] + 1e-9)).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--outcomes", nargs="+", choices=DESIGNS, default=DESIGNS)
    options = parser.parse_args()
    os.environ[PROGRESS_VARIABLE] = "off"
    tasks = product(options.outcomes, SIGNALS, range(options.draws))
    ran = Parallel(n_jobs=-1)(delayed(one_draw)(*task) for task in tasks)
    rows = pd.DataFrame(row for rows in ran for row in rows)
    by = ["measure", "outcome", "signal"]

    covered = (
        rows.dropna(subset="low").groupby(by, sort=False).apply(coverage, include_groups=False)
    )
    print("Coverage of 95% intervals\n", covered.unstack([1, 2]).round(3).to_string())

    no_effect = (rows["measure"].str.endswith("metric") & (rows["outcome"] != "classes")) * 0.5
    null = (rows["signal"] == "none at all") & rows["measure"].str.endswith(("metric", "gain"))
    null |= (rows["signal"] != "modules") & rows["measure"].str.endswith("added value")
    null |= rows["measure"] == "proportional hazards"
    rejected = rows.assign(rejected=(rows["low"] > no_effect) | (rows.get("p", 1) < 0.05))[null]
    rates = rejected.groupby(by, sort=False)["rejected"].mean()
    print("\nFalse positives\n", rates.unstack([1, 2]).round(3).to_string())


if __name__ == "__main__":
    main()
