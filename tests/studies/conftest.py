import pytest

from helpers.models.freezing import freeze, measurements
from helpers.models.scoring import score_file


@pytest.fixture
def scored_from_files(tmp_path):
    """Export a fit, write its patients to a CSV, and score them as `compendium score` does."""

    def score(fitted, cohort):
        model = freeze(fitted, cohort, study="test", performance={})
        (tmp_path / "model.json").write_text(model.to_json(), encoding="utf-8")
        patients = measurements(model, cohort)
        # Single precision would be written with too few digits to read back the same.
        patients = patients.astype(dict.fromkeys(patients.select_dtypes("float32"), float))
        patients.to_csv(tmp_path / "patients.csv")
        return score_file(tmp_path / "model.json", tmp_path / "patients.csv").table

    return score
