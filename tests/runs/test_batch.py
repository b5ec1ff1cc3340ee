import json
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

TABLES = "data/processed/luad/simulated"
LABEL = "=<script>document.title='x'</script> $a$ ![i](i.png)"


def ended(process):
    out, err = process.communicate(timeout=300)
    return SimpleNamespace(status=process.returncode, out=out, err=err)


def results(folder):
    files = [path for path in folder.glob("*/**/*") if path.is_file()]
    return {path: path.read_bytes() for path in files if ".unfinished" not in path.parts}


def held_at_third_repeat(launch, folder, *arguments):
    (folder / "calls").write_text("")
    (folder / "hold").touch()
    process = launch(folder, *arguments)
    deadline = time.monotonic() + 300
    while "2" not in (folder / "calls").read_text():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    return process


def mean_draw(seed):
    return pytest.approx(np.mean([np.random.default_rng([seed, i]).random() for i in range(4)]))


@pytest.fixture(scope="module")
def first(launch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first {run}")
    ran = ended(launch(folder, "-p", "label", LABEL, "-p", "shuffle", "false", "--record"))
    assert ran.status == 0, ran.err
    ran.folder = folder
    return ran


@pytest.fixture
def folder(first, tmp_path):
    """A folder that holds an earlier run."""
    return shutil.copytree(first.folder, tmp_path / "out")


def test_a_run_writes_metrics_provenance_figures_and_report(first):
    metrics = json.loads((first.folder / TABLES / "metrics.json").read_text())
    assert metrics == {
        "n_patients": 10,
        "n_events": 4,
        "leak_free.auc": mean_draw(1),
        "label": LABEL,
    }
    run = json.loads((first.folder / TABLES / "run.json").read_text())
    assert run["parameters"]["shuffle"] is False
    assert run["versions"]["numpy"] == np.__version__
    assert (first.folder / "figures/luad/simulated/draws.pdf").read_bytes().startswith(b"%PDF")
    assert first.out.strip() == str(first.folder / "reports/index.html")
    assert not (first.folder / "data/processed/.unfinished").exists()
    assert "Warning" not in first.err and "Draws" in first.err


@pytest.mark.browser
def test_the_report_opens_offline_and_keeps_text_as_text(first, browser):
    page = browser.new_page(offline=True)
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((first.folder / "reports/index.html").as_uri())
    page.get_by_role("link", name="A toy <study>").click()
    assert page.get_by_text(f"The label is {LABEL}.", exact=True).is_visible()
    assert page.title() == "A toy <study>"
    assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [True]
    page.get_by_label("Show the code").uncheck()
    assert not page.locator(".input").first.is_visible()
    assert all(url.startswith("file:") for url in requests) and not complaints


def test_bad_input_inside_a_notebook_is_one_message_and_writes_nothing(launch, tmp_path):
    ran = ended(launch(tmp_path, "--cohort", "public"))
    assert ran.status == 2
    assert ran.err.endswith("compendium: toy.csv has no column 'age'. Add it.\n")
    assert "Traceback" not in ran.err and not list(tmp_path.iterdir())


def test_an_unknown_parameter_is_refused_before_anything_runs(launch, tmp_path):
    ran = ended(launch(tmp_path, "-p", "repeets", "3"))
    assert ran.status == 2
    assert ran.err.count("\n") == 1 and "Did you mean 'repeats'?" in ran.err


def test_a_failed_run_leaves_earlier_results_whole(launch, folder):
    before = results(folder)
    ran = ended(launch(folder, "-p", "label", "fail", "--seed", "2"))
    assert ran.status == 3 and "AssertionError: as asked" in ran.err
    assert results(folder) == before


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_earlier_results_and_resumes(launch, folder, how):
    before = results(folder)
    process = held_at_third_repeat(launch, folder, "--seed", "5")
    kernels = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    # The pipes close only when the kernel, which shares them, has ended too.
    killed = ended(process)
    assert killed.status == (130 if how == signal.SIGTERM else -how)
    assert "Traceback" not in killed.err
    assert kernels and results(folder) == before

    (folder / "hold").unlink()
    (folder / "calls").write_text("")
    assert ended(launch(folder, "--seed", "5")).status == 0
    assert (folder / "calls").read_text().split() == ["2", "3"]
    assert json.loads((folder / TABLES / "metrics.json").read_text())["leak_free.auc"] == mean_draw(
        5
    )
    assert not (folder / "data/processed/.unfinished").exists()


def test_check_passes_then_drifts_then_refuses_other_parameters(launch, first, folder):
    same = ["--check", "-p", "label", LABEL, "-p", "shuffle", "false"]
    assert ended(launch(folder, *same)).status == 0

    path = launch.home / "expected/luad/simulated/quick.json"
    record = json.loads(path.read_text())
    record["metrics"]["leak_free.auc"] += 0.002
    path.write_text(json.dumps(record))
    drifted = ended(launch(folder, *same))
    assert drifted.status == 1 and "leak_free.auc: recorded" in drifted.err
    assert json.loads(path.read_text()) == record

    refused = ended(launch(folder, *same, "--seed", "9"))
    assert refused.status == 2 and "seed is 9, recorded 1" in refused.err


def test_plain_papermill_from_the_notebooks_folder(toy, tmp_path):
    (tmp_path / "notebooks").mkdir()
    notebook = toy.write_notebook(tmp_path / "notebooks")
    papermill = [sys.executable, "-m", "papermill", notebook.name, "out.ipynb", "-p", "jobs", "1"]

    def run(*more):
        return subprocess.run(
            [*papermill, *more], cwd=notebook.parent, capture_output=True, text=True
        )

    assert "no parameter 'sed'. Did you mean 'seed'?" in run("-p", "sed", "2").stderr
    assert run("-p", "shuffle", "false").returncode == 0
    assert (
        json.loads((tmp_path / TABLES / "run.json").read_text())["parameters"]["shuffle"] is False
    )
