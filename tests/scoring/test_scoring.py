import subprocess
import sys

import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.models.freezing import measurements
from helpers.models.scoring import score_file


@pytest.fixture
def binary(examples):
    return examples["binary"]


@pytest.fixture
def score(binary, tmp_path):
    def score_text(text, **options):
        (tmp_path / "model.json").write_text(binary.model.to_json())
        (tmp_path / "new.csv").write_text(text)
        return score_file(tmp_path / "model.json", tmp_path / "new.csv", **options)

    return score_text


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"index_label": "donor"}])
def test_a_file_scores_as_its_frame_in_its_order(binary, score, dialect):
    patients = binary.patients.iloc[[7, 3, 7, 0]]
    scored = score(patients.to_csv(**dialect))
    expected = binary.model.predict(patients)
    pd.testing.assert_frame_equal(scored.table, expected, rtol=0, atol=1e-10, check_names=False)
    assert "SIMULATED" in scored.cautions[1]
    assert scored.cautions[2].startswith("1 of 4 rows had an empty cell filled in")


def test_ids_are_found_named_or_counted(binary, score):
    patients = binary.patients.iloc[:2]
    with_ids = patients.assign(slide=["01", "02"], sample_id=["a", "b"]).to_csv(index=False)
    assert score(with_ids).table.index.tolist() == ["a", "b"]
    assert score(with_ids, id_column="Slide").table.index.tolist() == ["01", "02"]
    assert score(patients.to_csv(index=False)).table.index.tolist() == [1, 2]


def test_a_refusal_names_the_file(binary, score):
    with pytest.raises(InputError, match=r"new\.csv: There is no column for 'age', 'rna:G4'"):
        score(binary.patients.drop(columns=["age", "rna:G4"]).to_csv())
    with pytest.raises(InputError, match=r"new\.csv has no patients"):
        score(binary.patients.iloc[:0].to_csv())


def test_the_command_imports_no_fitting_library(binary, score, tmp_path):
    expected = score(binary.patients.to_csv()).table
    command = [sys.executable, "-X", "importtime", "-c", "from helpers.cli import main; main()"]
    run = subprocess.run(
        [*command, "score", "model.json", "new.csv"], cwd=tmp_path, capture_output=True, text=True
    )
    printed = [float(line.split(",")[1]) for line in run.stdout.splitlines()[1:]]
    assert printed == expected["score"].tolist()
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported & {"numba", "sklearn", "scipy", "matplotlib", "papermill"}


def test_the_table_that_trained_a_model_scores_as_in_training(from_files, tmp_path):
    model, expected = from_files.model, from_files.fitted.output.values[:, 0]
    (tmp_path / "model.json").write_text(model.to_json())
    from_files.patients.to_csv(tmp_path / "new.csv")
    scored = score_file(tmp_path / "model.json", tmp_path / "new.csv")
    assert scored.table["score"].tolist() == pytest.approx(expected, abs=1e-10)
    again = model.predict(measurements(model, from_files.cohort))
    assert again["score"].tolist() == pytest.approx(expected, abs=1e-10)
    with pytest.raises(InputError, match=r"takes it as log2\(x\+1\)"):
        model.predict(from_files.patients.assign(G0=500))


@pytest.mark.parametrize("header", ["pid", "Patient No."])
def test_a_column_of_patients_comes_before_rs_row_names(binary, score, header):
    table = binary.patients.iloc[:2].assign(**{header: ["007", "008"]}).rename_axis(None)
    assert score(table.to_csv()).table.index.tolist() == ["007", "008"]
