"""Measure the tables of docs/performance.md, and write them there.

    python benchmarks/performance.py --rscript PATH --data DIR [SECTION ...]

PATH is an Rscript with glmnet 5.0 or later, survival and jsonlite, and DIR holds the public
cohorts. Run it with nothing else running. Sections that are not named keep their tables. The
sections `quick` and `paper` also renew the records, so that no study is run twice.
"""

import argparse
import os
import platform
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

import hgsc
import ihc_elimination
import kernels
import luad
import oracle_permutation
import psutil
from commands import Timing, timed, write_table
from racing import HEADER, run_r

from helpers.cli import PAPERS
from helpers.cohorts.cohort import Cohort
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.results import Evaluation
from helpers.evaluation.splits import Holdout, KFold, Splitter
from helpers.progress import PROGRESS_VARIABLE
from helpers.runs.workers import engage
from helpers.studies import NOTEBOOKS, load
from helpers.studies.hgsc.method import Method
from helpers.studies.luad.recipes import LASSO, Inputs

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
TIMINGS = "| Command | Seconds | Peak GB | Budget, seconds | Result |\n|---|--:|--:|--:|---|"
QUICK_BUDGETS = {"hgsc": 60, "oracle": 40, "endometrial": 20, "luad": 60, "ihc": 30, "own": 20}
PUBLIC_BUDGETS = {"hgsc": 180, "luad": 360}
#: Patients, features, whether they are rare mutations, and the budget.
TABLES = (
    (500, 30, False, 20),
    (5_000, 30, False, None),
    (500, 2_000, True, None),
    (500, 20_000, False, 120),
)


def row(command: str, timing: Timing, budget: float | None = None) -> str:
    result = "" if not budget else "met" if timing.seconds <= budget else "MISSED"
    seconds = f"{timing.seconds:,.{2 if timing.seconds < 1 else 0}f}"
    memory = f"{timing.gigabytes:.1f}" if timing.gigabytes else ""
    return f"| {command} | {seconds} | {memory} | {budget or ''} | {result} |"


def machine(options: argparse.Namespace) -> Iterator[str]:
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    ours = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scipy"))
    theirs = run_r(options.rscript, kernels.SCRIPT, "versions")
    yield (
        f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}. "
        f"Python {platform.python_version()}, {ours}. "
        f"{', '.join(f'{name} {release}' for name, release in theirs.items())}."
    )


def protocols(options: argparse.Namespace) -> Iterator[object]:
    yield HEADER
    yield luad.race(options.rscript, options.data)
    yield hgsc.race(options.rscript)
    yield oracle_permutation.race(options.rscript)
    yield from ihc_elimination.races(options.rscript)


def solver(options: argparse.Namespace) -> Iterator[object]:
    yield HEADER
    yield from kernels.race(options.rscript, ["core"])


def stress(options: argparse.Namespace) -> Iterator[object]:
    yield HEADER
    yield from kernels.race(options.rscript, ["stress"], repeats=1)


def quick(options: argparse.Namespace) -> Iterator[str]:
    timed("run", "own", "--cohort", "simulated", "--record")  # so that the kernels are compiled
    yield TIMINGS
    yield row("`compendium --help`", timed("--help"), 0.3)
    for study, budget in QUICK_BUDGETS.items():
        yield row(f"`run {study}`", timed("run", study, "--record"), budget)
    for study in ("endometrial", "ihc"):
        notebook = PAGE.parents[1] / "notebooks" / NOTEBOOKS[study]
        timing = timed(notebook, "out.ipynb", "--no-progress-bar", program="papermill")
        yield row(f"`papermill notebooks/{notebook.name}`", timing, QUICK_BUDGETS[study])
    for study in PAPERS:
        timing = timed("run", study, "--cohort", "public", "--data", options.data, "--record")
        yield row(f"`run {study} --cohort public`", timing, PUBLIC_BUDGETS.get(study))
    for n_patients, n_features, sparse, budget in TABLES:
        with tempfile.TemporaryDirectory() as folder:
            path = write_table(Path(folder, "table.csv"), n_patients, n_features, sparse=sparse)
            timing = timed("analyse", path, "--time", "months", "--event", "event")
        size = f"{n_patients:,} × {n_features:,}{' sparse binary' * sparse}"
        yield row(f"`analyse`, survival with heavy ties, {size}", timing, budget)


def paper(options: argparse.Namespace) -> Iterator[str]:
    yield TIMINGS
    for study in PAPERS:
        public = ("--cohort", "public", "--data", options.data, "--record")
        # TCGA-OV has three times the paper's patients, and so needs fewer repeats than they do.
        fewer = "-p nested_repeats 50" if study == "hgsc" else ""
        timing = timed("run", study, "--profile", "paper", *public, *fewer.split())
        command = f"run {study} --cohort public {fewer}".strip()
        yield row(f"`{command}`", timing, 2700 if study == "luad" else None)


def resampling(
    cohort: Cohort, arms: dict[str, Arm], splitter: Splitter, jobs: int
) -> tuple[Timing, Evaluation]:
    started = time.perf_counter()
    with engage(jobs, None):
        results = evaluate(cohort, arms, splitter, seed=1)
    return Timing(time.perf_counter() - started, 0), results


def paper_size(options: argparse.Namespace) -> Iterator[str]:
    """The whole notebook, with all 1,000 published repeats; then the error of the nested ones."""
    fewer = f"hgsc --profile paper -p nested_repeats {options.repeats}"
    yield TIMINGS
    yield row(f"`run {fewer}`", timed("run", *fewer.split()), 1800)
    study = load("hgsc")
    settings = study.parameters(profile="paper")
    cohort, default = study.simulate(settings), settings.nested_folds.repeats
    arms = {name: Arm(model) for name, model in Method().models(cohort).items()}
    timing, results = resampling(cohort, arms, KFold(repeats=options.repeats), jobs=2)
    error = max(result.mc_error for result in results.values()) * (options.repeats / default) ** 0.5
    yield row(
        f"`evaluate` alone: {options.repeats} nested repeats of {len(arms)} models. Their spread "
        f"puts the largest Monte-Carlo error at {error:.4f} for the default of {default}",
        timing,
    )


def workers(options: argparse.Namespace) -> Iterator[str]:
    study = load("luad")
    cohort = study.public(study.parameters(data=options.data))
    baseline = Inputs.of(cohort)
    arms = {
        "leak_free": Arm(baseline.combined.then(LASSO)),
        "clinical_only": Arm(baseline.clinical.then(LASSO)),
        "as_published": Arm.as_published(baseline.with_adjuvant(cohort).combined.then(LASSO)),
    }
    one, two = (resampling(cohort, arms, Holdout(repeats=1_000), jobs)[0] for jobs in (1, 2))
    yield TIMINGS
    yield row("LUAD's three headline models on TCGA, 1,000 splits, one worker", one)
    yield row(f"The same on two: {one.seconds / two.seconds:.2f}× as fast", two, 300)


SECTIONS = {
    measure.__name__: measure
    for measure in (machine, protocols, solver, stress, quick, workers, paper, paper_size)
}


def write(name: str, rows: Iterable[object]) -> None:
    lines = []
    for line in rows:
        print(line, flush=True)
        lines.append(str(line))
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(start)
    page = before + start + "\n".join(lines) + "\n" + rest[rest.index(end) :]
    PAGE.write_text(page, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), default="data/raw")
    parser.add_argument("--repeats", type=int, default=20, help="nested ones, in paper_size")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)!r}")
    os.environ[PROGRESS_VARIABLE] = "off"
    for name in options.sections or SECTIONS:
        write(name, SECTIONS[name](options))


if __name__ == "__main__":
    main()
