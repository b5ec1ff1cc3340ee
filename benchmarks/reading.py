"""Time and memory of the readers, on files of random numbers.

    python benchmarks/reading.py [--large]

Each file is read in a new process. `--large` adds matrices of ten times the size, which need
4 GB of disk and 3 GB of memory. Runs on Linux and macOS.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cohorts.cohort_file import cohort_from_table, read_cohort
from helpers.formats.matrices import read_matrix
from helpers.formats.tables import read_table

COHORT_FILE = """\
version: 1
clinical: patients.csv
outcome: {type: binary, column: y}
layers: {rna: {file: matrix.tsv, scale: log2}}
"""


def write_matrix(folder: Path, n_rows: int, n_columns: int) -> Path:
    """Rows drawn from a pool of fifty, since formatting numbers is slower than reading them."""
    rng = np.random.default_rng(0)
    pool = ["\t".join(f"{x:.4f}" for x in row) for row in rng.normal(8, 2, (50, n_columns))]
    with (folder / "matrix.tsv").open("w") as file:
        print("name", *(f"C{at}" for at in range(n_columns)), sep="\t", file=file)
        for at in range(n_rows):
            print(f"R{at}", pool[at % len(pool)], sep="\t", file=file)
    return folder / "matrix.tsv"


def write_cohort_file(folder: Path, n_rows: int, n_columns: int) -> Path:
    write_matrix(folder, n_rows, n_columns)
    patients = pd.DataFrame({"id": [f"C{at}" for at in range(n_columns)]})
    patients.assign(y=patients.index % 2).to_csv(folder / "patients.csv", index=False)
    (folder / "cohort.yml").write_text(COHORT_FILE)
    return folder / "cohort.yml"


def write_table(folder: Path, n_rows: int, n_columns: int) -> Path:
    rng = np.random.default_rng(0)
    labels = {
        "id": [f"P{at}" for at in range(n_rows)],
        "y": rng.choice(["yes", "no"], n_rows),
        "stage": rng.choice(["I", "II", "III"], n_rows),
    }
    numbers = pd.DataFrame(rng.normal(8, 2, (n_rows, n_columns - len(labels))).round(4))
    pd.DataFrame(labels).join(numbers.add_prefix("x")).to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def table_as_cohort(path: Path) -> object:
    return cohort_from_table(path, outcome="y")


def measure(read, path: Path) -> tuple[float, float]:
    """CPU seconds of the call, and the process's peak memory in MB."""
    start = time.process_time()
    read(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    cases = [
        (read_matrix, write_matrix, 60_000, 500),
        (read_matrix, write_matrix, 500, 60_000),
        (read_cohort, write_cohort_file, 60_000, 500),
        (read_table, write_table, 100_000, 30),
        (table_as_cohort, write_table, 500, 20_000),
    ]
    if parser.parse_args().large:
        cases += [
            (read_matrix, write_matrix, 600_000, 500),
            (read_matrix, write_matrix, 5_000, 60_000),
        ]
    print("| Reader | Rows × columns | CPU seconds | Peak MB |\n|---|---|---|---|")
    for read, write, n_rows, n_columns in cases:
        fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
        with tempfile.TemporaryDirectory() as folder, fresh:
            path = fresh.submit(write, Path(folder), n_rows, n_columns).result()
            seconds, peak = fresh.submit(measure, read, path).result()
        print(f"| {read.__name__} | {n_rows:,} × {n_columns:,} | {seconds:.2f} | {peak:,.0f} |")


if __name__ == "__main__":
    main()
