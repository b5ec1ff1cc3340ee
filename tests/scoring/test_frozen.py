import json
from pathlib import Path

import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.models.frozen import load

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture
def opening(tmp_path):
    def open_text(text):
        (tmp_path / "model.json").write_bytes(text.encode())
        return load(tmp_path / "model.json")

    return open_text


def test_a_saved_model_predicts_the_same(example, opening):
    text = example.model.to_json()
    model = opening(text)
    assert model.to_json() == text
    pd.testing.assert_frame_equal(
        model.predict(example.patients), example.model.predict(example.patients), check_exact=True
    )


@pytest.mark.parametrize("name", ["binary", "survival", "stains", "null"])
def test_format_1_files_still_open_and_score_the_same(name):
    """Never regenerate these files: they stand for the models that users have kept."""
    stored = pd.read_csv(FORMAT_1 / f"{name}.csv")
    predicted = load(FORMAT_1 / f"{name}.json").predict(stored)
    expected = stored[predicted.columns].map(lambda cell: "" if pd.isna(cell) else cell)
    pd.testing.assert_frame_equal(predicted, expected, rtol=0, atol=1e-10, check_dtype=False)


def test_the_file_is_strict_json_and_opens_with_its_warning(example):
    text = example.model.to_json()
    json.loads(text, parse_constant=pytest.fail)
    assert "SIMULATED" in text[:300]


def test_layout_is_not_an_edit(examples, opening):
    text = examples["binary"].model.to_json()
    tidied = json.dumps(json.loads(text.replace(".0,", ",")), indent=4, sort_keys=True)
    model = opening("\ufeff" + tidied.replace("\n", "\r\n"))
    assert json.loads(model.to_json()) == json.loads(text)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: '{"n_patients": 60}', "is not a model"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*Upgrade"),
        (lambda text: text.replace('"cut_off": -1.0', '"cut_off": -2.0'), "was changed"),
        (lambda text: text.replace('"simulated"', '"public"'), "was changed"),
    ],
)
def test_a_damaged_file_is_refused(examples, opening, damage, message):
    with pytest.raises(InputError, match=message):
        opening(damage(examples["binary"].model.to_json()))


@pytest.mark.parametrize(
    ("update", "message"),
    [({"outputs": (999,)}, "do not fit together"), ({"outputs": (0,)}, "neither a score")],
)
def test_an_inconsistent_model_is_refused_despite_its_checksum(examples, opening, update, message):
    with pytest.raises(InputError, match=message):
        opening(examples["binary"].model.model_copy(update=update).to_json())


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.json"):
        load(tmp_path / "absent.json")
