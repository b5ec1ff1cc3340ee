import subprocess
import sys

import pytest

from helpers.cli import main
from helpers.cohorts.cohort_file import read_cohort
from helpers.runs.batch import simulated_cohort


def test_help_loads_no_heavy_library():
    command = "from helpers.cli import main; main(['--help'])"
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", command], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "usage: compendium" in ran.stdout and "helpers.cli" in imported
    assert not imported & {"numpy", "pandas", "pydantic", "papermill"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run luda", "Did you mean 'luad'?"),
        ("run endometrial --seed 1 -p seed 2", "'seed' is set twice"),
        ("run endometrial --seed -1", "'seed' cannot be -1"),
        ("run endometrial --cohort absent.yml", "no cohort file"),
        ("run --cohort mine.yml", "Name the study"),
        ("score absent.json absent.csv", "absent.json"),
    ],
)
def test_bad_input_is_one_line_and_status_2(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert message in err and err.count("\n") == 1
    assert not out and not list(tmp_path.iterdir())


def test_simulate_writes_the_notebooks_own_patients(tmp_path, capsys):
    assert main(["simulate", "ihc", str(tmp_path / "example"), "--seed", "3"]) == 0
    written = read_cohort(capsys.readouterr().out.strip())
    for seed in (3, 4):
        simulated = simulated_cohort("ihc", {"seed": seed})
        for name, layer in simulated.layers.items():
            assert written.layer(name).values.equals(layer.values) == (seed == 3)
