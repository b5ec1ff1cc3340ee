import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import effective_n_jobs
from threadpoolctl import threadpool_info

from helpers.errors import InputError
from helpers.report.theme import new_figure
from helpers.runs import literal, places, shown, start


@pytest.fixture
def begin(toy, tmp_path, monkeypatch):
    """Runs a parameters cell, and then the cell that starts the run, in one lasting namespace."""
    monkeypatch.setenv(places.ROOT_VARIABLE, str(tmp_path))
    namespace, runs = {"_ih": []}, []

    def begin(cell=""):
        namespace["_ih"].append(cell)
        exec(cell, namespace)
        runs.append(start(toy.STUDY, namespace))
        return runs[-1]

    begin.namespace = namespace
    yield begin
    for run in runs:
        run.close()


@pytest.fixture
def screen(monkeypatch):
    pieces = []
    monkeypatch.setattr(
        shown, "display", lambda data, **_: pieces.append(data.get("text/html", ""))
    )
    return pieces


def test_text_parameters_are_read_by_their_type(begin):
    run = begin('shuffle = "false"; label = "007"; sizes = "[1, 2]"; jobs = "null"; repeats = "08"')
    given = run.parameters
    assert (given.shuffle, given.label, given.sizes) == (False, "007", (1, 2))
    assert (given.jobs, given.repeats) == (None, 8)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("# Parameters\nsead = 2", "no parameter 'sead'. Did you mean 'seed'"),
        ("profile = 'quick'\nseed = 1\nrepeets = 2", "no parameter 'repeets'"),
        ("label = 7", "'label' cannot be 7.*papermill -r"),
        ("shuffle = 'maybe'", "'shuffle' cannot be 'maybe'"),
        ("jobs = 0", "'jobs' cannot be 0"),
    ],
)
def test_bad_parameters_are_named(begin, cell, message):
    with pytest.raises(InputError, match=message):
        begin(cell)


def test_starting_again_survives_reused_names_and_takes_new_values(begin):
    run = begin("cohort = 'simulated'\nprofile = 'quick'\nseed = 1")
    begin.namespace.update(cohort=run.load_cohort(), unrelated=3)
    again = begin("seed = 2")
    assert (again.parameters.cohort, again.parameters.seed, again.metrics) == ("simulated", 2, {})


def test_jobs_set_the_workers_with_one_thread_each(begin):
    run = begin("jobs = 3")
    assert effective_n_jobs(None) == 3
    assert {pool["num_threads"] for pool in threadpool_info()} == {1}
    run.close()
    assert effective_n_jobs(None) == 1


def test_a_missing_cohort_file_is_named(begin):
    with pytest.raises(InputError, match=r"no cohort file .*pubic"):
        begin("cohort = 'pubic'").load_cohort()


def test_nothing_is_written_until_the_finish(begin, screen, tmp_path):
    run = begin()
    run.load_cohort()
    run.record({"a": np.float32(0.5), "b": np.nan, "c": np.True_})
    run.table("t", pd.DataFrame({"x": [0.123456]}), "Caption")
    assert not list(tmp_path.iterdir())
    run.finish()
    metrics = json.loads((run.destination.tables / "metrics.json").read_text())
    assert metrics == {"a": 0.5, "b": None, "c": True, "n_patients": 10, "n_events": 4}
    assert (run.destination.tables / "t.csv").read_text() == "x,cohort_kind\n0.123456,simulated\n"
    assert "Caption. Simulated data." in screen[0] and str(tmp_path) not in "".join(screen)


@pytest.mark.parametrize(("kind", "stamps"), [("simulated", ["Simulated data"]), ("own", [])])
def test_only_simulated_figures_are_stamped(begin, screen, kind, stamps):
    run = begin()
    run.use_cohort(replace(run.load_cohort(), kind=kind))
    figure, _ = new_figure(2, 2)
    run.figure("f", figure, "Caption")
    assert [text.get_text() for text in figure.texts] == stamps


def test_a_papers_own_table_is_not_called_simulated(begin, screen):
    run = begin()
    run.load_cohort()
    run.table("t", pd.DataFrame({"x": [1]}), "Caption", from_paper=True)
    assert "Caption" in screen[0] and "simulated" not in screen[0].casefold()


def test_tables_are_rounded_and_escaped(begin, screen):
    table = pd.DataFrame(
        {"n": [3.0, np.nan], "beta": [-1e-17, 1234.56], "p": [1e-30, 0.04321], "ok": [True, False]},
        index=["<b>", "a"],
    )
    begin().table("t", table, "<i>")
    assert "<th>&lt;b&gt;</th><td>3</td><td>0.000</td><td>&lt;0.001</td><td>yes</td>" in screen[0]
    assert "<td></td><td>1234.6</td><td>0.043</td><td>no</td>" in screen[0]
    assert "<i>" not in screen[0]


def test_literal_text_is_not_markdown(begin, screen):
    begin().say(f"**Best:** {literal('*a* [b](c) <img src=x> &amp;')}")
    assert "<strong>Best:</strong> *a* [b](c) &lt;img src=x&gt; &amp;amp;" in screen[0]


def test_files_named_cohort_are_told_apart_by_their_folders():
    assert [places.cohort_label(name) for name in ("a/cohort.yml", "cohort.yml")] == ["a", "cohort"]


def test_a_cohort_file_cannot_take_a_built_in_cohorts_folder():
    assert [places.cohort_label(name) for name in ("public", "a/public.yml", "a/b.yml")] == [
        "public",
        "own-public",
        "b",
    ]


def test_a_validation_cohorts_notes_and_exclusions_are_shown_once(begin, screen):
    run = begin()
    cohort = run.load_cohort()
    other = replace(cohort.exclude(np.arange(10) < 3, "No follow-up"), notes=("The event is 2.",))
    for _ in range(2):
        run.use_cohort(replace(cohort, validation={"York": other}))
    (said,) = screen
    assert "In York: The event is 2." in said and "In York: No follow-up: 3 left out." in said


def test_a_file_of_the_same_name_does_not_replace_anothers_results(begin, screen, tmp_path):
    def started(town, text):
        (tmp_path / town).mkdir(exist_ok=True)
        (path := tmp_path / town / "patients.csv").write_text(text)
        run = begin(f"cohort = '{town}/patients.csv'")
        run.use_cohort(replace(run.study.simulate(run.parameters), kind="own", files=(path,)))
        return run

    meanwhile = started("york", "b")
    started("leeds", "a").finish()
    started("leeds", "a, corrected").finish()
    started("moved", "a, corrected").finish()
    for replacing in (meanwhile.finish, lambda: started("york", "b")):
        with pytest.raises(InputError, match=r"results of moved.patients\.csv.*--out"):
            replacing()
