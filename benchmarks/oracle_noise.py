"""How often a best cut-off is called significant, on noise and on a planted signal.

    python benchmarks/oracle_noise.py [--draws 200] [--shuffles 19]

Exits 1 if the permutation test's false-positive rate is shown to differ from 5%.
"""

import argparse
import sys
from collections.abc import Iterable

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Survival
from helpers.cohorts.simulation import draw_times, feature_names, patient_ids
from helpers.evaluation.intervals import proportion_interval
from helpers.evaluation.permutation import cut_off_test
from helpers.models.best_cut_off import BestCutOff, Criterion
from helpers.models.recipe import Recipe, clinical, join, layer
from helpers.models.steps import Impute, Standardise
from helpers.studies.oracle.parameters import LAYER, PREDICTORS, OracleParameters
from helpers.studies.oracle.simulated import N_CANDIDATES, N_DISCOVERY, simulate
from helpers.studies.oracle.steps import AlphaSearch, BestProteins

LEVEL = 0.05


def noise(seed: int, n_proteins: int = N_CANDIDATES) -> Cohort:
    """Patients whose outcomes, about 40 events, owe nothing to their measurements."""
    rng, n = np.random.default_rng(seed), N_DISCOVERY
    patients, names = patient_ids(n), feature_names(n_proteins, "P")
    event, censoring = draw_times(rng, np.zeros(n), 30), draw_times(rng, np.zeros(n), 39)
    return Cohort(
        name="Noise",
        kind="simulated",
        source="Independent normal variables.",
        outcome=Survival(np.minimum(event, censoring), event <= censoring),
        clinical=pd.DataFrame(rng.normal(size=(n, len(PREDICTORS))), patients, list(PREDICTORS)),
        flow=PatientFlow("Simulated patients", n),
        layers={
            LAYER: Layer(pd.DataFrame(rng.normal(size=(n, n_proteins)), patients, names), "log2")
        },
    )


def oracle(search: AlphaSearch, by: Criterion = "log_rank") -> Recipe:
    """The notebook's model for patients of one batch."""
    predictors = join(clinical(*PREDICTORS), layer(LAYER).then(Impute(), BestProteins(4)))
    return predictors.then(Impute(), Standardise(), search, BestCutOff(by))


def count(name: str, cohorts: Iterable[Cohort], model: Recipe, shuffles: int) -> tuple[int, int]:
    """Print a row of the table; return how many the permutation test passed, and of how many."""
    tests = [cut_off_test(c, model, shuffles=shuffles, seed=i) for i, c in enumerate(cohorts)]
    uncorrected = sum(test.uncorrected_p < LEVEL for test in tests)
    passed = sum(test.p <= LEVEL for test in tests)
    rate = proportion_interval(passed, len(tests))
    print(f"| {name} | {len(tests)} | {uncorrected} | {passed} | {rate:.1%} |", flush=True)
    return passed, len(tests)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--shuffles", type=int, default=19, help="19, 39, 99, ... keep 5%% exact")
    arguments = parser.parse_args()
    seeds, shuffles = range(arguments.draws), arguments.shuffles
    print(
        "| Data and search | Cohorts | Log-rank p < 0.05 | Permutation p ≤ 0.05 | Rate (95% CI) |"
    )
    print("|---|---|---|---|---|")
    ridge = oracle(AlphaSearch(alphas=(0.0,)), "hazard_ratio")
    on_noise = [
        count(
            "Noise; 9 predictors, ridge, largest HR", (noise(s, 4) for s in seeds), ridge, shuffles
        ),
        count("Noise; the default search", map(noise, seeds), oracle(AlphaSearch()), shuffles),
    ]
    planted = [simulate(OracleParameters(seed=seed)) for seed in seeds[: len(seeds) // 4]]
    count("Planted signal; the default search", planted, oracle(AlphaSearch()), shuffles)
    count("Planted signal; largest HR", planted, oracle(AlphaSearch(), "hazard_ratio"), shuffles)
    rates = [proportion_interval(*counts, level=0.99) for counts in on_noise]
    return int(not all(rate.low <= LEVEL <= rate.high for rate in rates))


if __name__ == "__main__":
    sys.exit(main())
