"""The `compendium` command: arguments in, exit status out.

Each command imports what it needs when it is called, so that `--help` answers at once.
"""

import os
import signal
import sys
from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from helpers.errors import InputError
from helpers.studies import NOTEBOOKS, load

if TYPE_CHECKING:
    from helpers.runs.batch import Mode

DRIFT, BAD_INPUT, FAILURE, INTERRUPTED = 1, 2, 3, 130
PAPERS = [name for name in NOTEBOOKS if name not in ("own", "summary")]
#: The options that set the notebook parameter of the same name.
_RUN_OPTIONS = (
    *("cohort", "data", "profile", "out", "jobs", "seed", "scheduler"),
    *("outcome_column", "positive", "time_column", "event_column", "unit", "id_column"),
    *("drop", "allow", "clinical_columns"),
)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # A batch system's request to stop is an interruption too: the kernel and workers must end.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return options.command(options)
    except InputError as error:
        return _stop(str(error), BAD_INPUT)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _stop(str(error), FAILURE)
    except KeyboardInterrupt:
        return _stop("Interrupted. Earlier results are as they were.", INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, before)


def _stop(message: str, status: int) -> int:
    print(f"compendium: {message}", file=sys.stderr)
    return status


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="compendium",
        description="Five cancer-biomarker studies, each run as published and leak-free.",
        epilog="Exit status: 0 done, 1 drift under --check, 2 bad input, 3 any other failure.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add in (_add_run, _add_analyse, _add_score, _add_fetch, _add_simulate, _add_notebooks):
        add(commands)
    return parser


def _command(commands: _SubParsersAction, name: str, summary: str) -> ArgumentParser:
    return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)


def _add_run(commands: _SubParsersAction) -> None:
    parser = _command(commands, "run", "Run studies' notebooks and build the report.")
    add = parser.add_argument
    add("studies", nargs="*", metavar="STUDY", help=f"{', '.join(NOTEBOOKS)} (default: all)")
    add("--cohort", metavar="simulated|public|FILE.yml", help="the patients (default: simulated)")
    add("--data", metavar="DIR", help="where the public cohorts are (default: data/raw)")
    _add_run_options(parser)
    modes = parser.add_mutually_exclusive_group()
    for mode, effect in (
        ("check", "compare the metrics with their record, and exit 1 on drift"),
        ("record", "save the metrics as the record, in tests/expected"),
    ):
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=effect)
    parser.set_defaults(command=_run, mode="run")


def _add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", help="where results go (default: the current folder)")
    add("--jobs", type=int, metavar="N", help="worker processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="send the repeats to this Dask scheduler")
    _add_parameter_options(parser)


def _add_parameter_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--profile", choices=["quick", "paper"], help="small counts (default), or the papers'")
    add("--seed", type=int, metavar="N", help="seed of the simulation and the splits")
    add(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set any parameter of the notebook; may be repeated",
    )


def _given(options: Namespace) -> dict[str, object]:
    """The notebook parameters that the command line sets."""
    named = {name: vars(options).get(name) for name in _RUN_OPTIONS}
    given = {name: value for name, value in named.items() if value is not None}
    for name, value in options.parameters:
        if name in given:
            raise InputError(f"{name!r} is set twice, to {given[name]!r} and {value!r}. Keep one.")
        given[name] = value
    return given


def _run(options: Namespace) -> int:
    return _run_notebooks(options.studies, _given(options), options.mode)


def _run_notebooks(names: Sequence[str], given: dict[str, object], mode: "Mode") -> int:
    # jsonschema would spend a second on this optional grammar, which no notebook's schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from helpers.runs.batch import run_notebooks
    from helpers.runs.execution import NotebookError

    try:
        report = run_notebooks(names, given, mode)
    except NotebookError as error:
        return _stop(f"The notebook failed. Earlier results are as they were.\n{error}", FAILURE)
    print(report.front_page.absolute())
    return DRIFT if report.drifted else 0


def _add_analyse(commands: _SubParsersAction) -> None:
    parser = _command(commands, "analyse", "Build and test a model on your own patients.")
    add = parser.add_argument
    add("cohort", metavar="TABLE|COHORT.yml", help="one row a patient, or a cohort file")
    for name, meaning in (
        ("outcome", "a yes-or-no outcome, or one of several classes"),
        ("time", "the follow-up time, for a survival outcome"),
        ("event", "whether follow-up ended in the event"),
        ("id", "the patients' ids"),
    ):
        add(f"--{name}", dest=f"{name}_column", metavar="COL", help=meaning)
    add("--unit", choices=["days", "weeks", "months", "years"], help="the unit of --time")
    add("--positive", metavar="VALUE", help="the value of --outcome or --event that is the event")
    for name, parameter, meaning in (
        ("drop", "drop", "leave this column out"),
        ("allow", "allow", "keep this column although it looks like the outcome"),
        ("clinical", "clinical_columns", "a variable that the clinic has; the rest are markers"),
    ):
        add(f"--{name}", dest=parameter, action="append", metavar="COL", help=f"{meaning} (repeat)")
    _add_run_options(parser)
    parser.set_defaults(command=_analyse)


def _analyse(options: Namespace) -> int:
    from helpers.formats.files import check_file

    check_file(Path(options.cohort).expanduser())
    return _run_notebooks(["own"], _given(options), "run")


def _add_score(commands: _SubParsersAction) -> None:
    parser = _command(commands, "score", "Score new patients with a saved model, as CSV.")
    parser.add_argument("model", type=Path, metavar="MODEL.json", help="as a run wrote it")
    parser.add_argument("table", type=Path, metavar="TABLE", help="one row a patient")
    parser.add_argument("--id", metavar="COL", help="the column that names the patients")
    parser.set_defaults(command=_score)


def _score(options: Namespace) -> int:
    from helpers.models.scoring import score_file
    from helpers.report.safe_csv import to_csv

    scored = score_file(options.model, options.table, id_column=options.id)
    for caution in scored.cautions:
        print(caution, file=sys.stderr)
    sys.stdout.buffer.write(to_csv(scored.table).encode())
    sys.stdout.flush()
    return 0


def _add_fetch(commands: _SubParsersAction) -> None:
    parser = _command(commands, "fetch", "Download the public cohorts.")
    add = parser.add_argument
    add("studies", nargs="*", metavar="STUDY", help=f"{', '.join(PAPERS)} (default: all)")
    add("--data", type=Path, default=Path("data/raw"), metavar="DIR", help="(default: data/raw)")
    parser.set_defaults(command=_fetch)


def _fetch(options: Namespace) -> int:
    from helpers.cohorts.fetch import fetch

    fetch(options.studies or PAPERS, options.data)
    return 0


def _add_simulate(commands: _SubParsersAction) -> None:
    parser = _command(commands, "simulate", "Write a simulated cohort as tables and a cohort file.")
    parser.add_argument("study", choices=[*PAPERS, "own"], metavar="STUDY", help="%(choices)s")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    _add_parameter_options(parser)
    parser.set_defaults(command=_simulate)


def _simulate(options: Namespace) -> int:
    from helpers.cohorts.write_out import write_cohort
    from helpers.runs.batch import simulated_cohort

    cohort = simulated_cohort(options.study, _given(options))
    print(write_cohort(cohort, options.folder, load(options.study).roles))
    return 0


def _add_notebooks(commands: _SubParsersAction) -> None:
    parser = _command(commands, "notebooks", "Copy the notebooks out, to open in JupyterLab.")
    parser.add_argument(
        "--out", type=Path, default=Path(), metavar="DIR", help="they go in DIR/notebooks"
    )
    parser.set_defaults(command=_notebooks)


def _notebooks(options: Namespace) -> int:
    from helpers.runs.copying import copy_notebooks

    print(copy_notebooks(options.out).absolute())
    return 0
