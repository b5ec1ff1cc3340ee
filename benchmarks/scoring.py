"""CPU time of `compendium score` on 100,000 simulated patients, start-up included.

Run: python benchmarks/scoring.py. Exits 1 if a model takes more than the budget.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Binary, Outcome, Survival
from helpers.models.fitting import fit
from helpers.models.freezing import freeze
from helpers.models.recipe import clinical
from helpers.models.steps import ElasticNet, Impute, MedianCutOff, Standardise

ROWS, GENES, TRAINING, RUNS = 100_000, 20, 300, 5
BUDGET_SECONDS = 3.0


def patients(n: int, rng: np.random.Generator) -> pd.DataFrame:
    ids = pd.Index([f"P{i:06}" for i in range(n)], name="patient_id")
    genes = pd.DataFrame(rng.normal(8, 1, (n, GENES)).round(4), ids).add_prefix("gene")
    age = np.where(rng.random(n) < 0.05, np.nan, rng.integers(35, 90, n))
    return genes.assign(age=age, stage=rng.choice(["I", "II", "III", "IV"], n))


def model_json(table: pd.DataFrame, outcome: Outcome) -> str:
    cohort = Cohort(
        name="Benchmark",
        kind="simulated",
        source="Drawn at random.",
        outcome=outcome,
        clinical=table,
        flow=PatientFlow("Drawn", len(table)),
    )
    ridge = ElasticNet(l1_ratio=0.0)  # keeps every predictor
    recipe = clinical(*table.columns).then(Impute(), Standardise(), ridge, MedianCutOff())
    model = freeze(fit(recipe, cohort, seed=0), cohort, study="benchmark", performance={})
    assert len(model.predictors) == table.shape[1]
    return model.to_json()


def cpu_seconds(folder: Path) -> float:
    command = [Path(sys.executable).with_name("compendium"), "score", "model.json", "new.csv"]
    before = os.times()
    run = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    after = os.times()
    assert run.stdout.count(b"\n") == ROWS + 1
    return sum(after[2:4]) - sum(before[2:4])


def main() -> int:
    rng = np.random.default_rng(0)
    training = patients(TRAINING, rng)
    months = rng.exponential(40 * np.exp(8 - training["gene0"].to_numpy()))
    outcomes = {
        "binary": Binary(months < 24),
        "survival": Survival(months.clip(max=72), months < 72, unit="months"),
    }
    medians = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        patients(ROWS, rng).to_csv(folder / "new.csv")
        for kind, outcome in outcomes.items():
            (folder / "model.json").write_text(model_json(training, outcome))
            medians.append(statistics.median(cpu_seconds(folder) for _ in range(RUNS)))
            print(f"{kind}: {medians[-1]:.2f} s of CPU (median of {RUNS})")
    return int(max(medians) > BUDGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
