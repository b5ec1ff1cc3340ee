from pathlib import Path

import pytest

from helpers.errors import InputError
from helpers.runs.regression import Record

METRICS = {"auc": 0.7, "n": 10_000, "zero": 0.0, "undefined": None}
RECORD = Record({"seed": 1}, {"checksums": {"a.csv": "11"}}, METRICS)


def test_rounding_is_no_drift():
    assert RECORD.drift(METRICS | {"auc": 0.7001, "zero": 1e-9}) == []


@pytest.mark.parametrize(
    "change", [{"auc": 0.701}, {"auc": None}, {"n": 10_001}, {"undefined": 0.5}, {"new": None}]
)
def test_any_other_change_is_drift(change):
    assert [drift.key for drift in RECORD.drift(METRICS | change)] == list(change)


def test_a_lost_metric_is_drift():
    assert len(RECORD.drift({})) == len(METRICS)


def test_other_inputs_are_refused_but_other_workers_are_not():
    RECORD.require_parameters({"seed": 1, "jobs": 8, "out": "elsewhere"}, Path("record"))
    with pytest.raises(InputError, match=r"'a\.csv'"):
        RECORD.require_inputs({"checksums": {"a.csv": "22"}}, Path("record"))


def test_a_missing_record_is_refused(tmp_path):
    with pytest.raises(InputError, match="--record"):
        Record.read(tmp_path / "quick.json")
