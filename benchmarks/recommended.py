"""The recommended model against the papers' kind of model and the truth, on simulated cohorts.

    python benchmarks/recommended.py [--draws 50]

Each model learns from one draw and is scored on 1,000 new patients. The design was chosen on the
draws of seed 0, at the smaller size of each outcome; these use seed 1.
"""

import argparse

import numpy as np
import pandas as pd
import scenarios
from informed import informed_score
from joblib import Parallel, delayed

from helpers.evaluation.metrics import measure
from helpers.models.fitting import fit
from helpers.models.recipe import layer
from helpers.models.recommended import recommended

COHORTS = (("binary", 150), ("binary", 340), ("survival", 300), ("survival", 500))
N_TESTED, N_FEATURES, SEED = 1_000, 1_000, 1


def one_draw(kind: str, n: int, signal: str, draw: int) -> dict[str, object]:
    rng = np.random.default_rng([SEED, draw])
    cohort = scenarios.simulate(rng, kind, signal, n + N_TESTED, N_FEATURES)
    paper, clinical = scenarios.papers_models(kind)
    ours = recommended(scenarios.CLINICAL, {name: layer(name) for name in scenarios.LAYERS})
    outputs = {
        name: fit(model, cohort, seed=draw, train=np.arange(n)).output.values
        for name, model in {"clinical": clinical, "paper": paper, "recommended": ours}.items()
    }
    outputs["informed"] = informed_score(cohort, signal, n)[:, None]
    outputs["true"] = cohort.truth["score"][:, None]
    tested = cohort.outcome.take(np.arange(n, n + N_TESTED))
    metrics = {name: measure(tested, output[n:]) for name, output in outputs.items()}
    return {"outcome": kind, "patients": n, "signal": signal} | metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=50)
    draws = range(parser.parse_args().draws)
    tasks = [(*size, signal, i) for size in COHORTS for signal in scenarios.SIGNALS for i in draws]
    rows = pd.DataFrame(Parallel(n_jobs=-1)(delayed(one_draw)(*task) for task in tasks))
    rows["lead over clinical"] = rows["recommended"] - rows["clinical"]
    groups = rows.groupby(["outcome", "patients", "signal"], sort=False)
    means = groups.mean().assign(SE=groups["lead over clinical"].sem())
    print(means.round(3).to_string())
    informative = means.drop("absent", level="signal").mean()
    closed = (informative - informative["paper"]) / (informative["true"] - informative["paper"])
    print("\nWith a signal, this share of the mean gap from paper to truth is closed:")
    print(closed[["recommended", "informed"]].map("{:.0%}".format).to_string())


if __name__ == "__main__":
    main()
