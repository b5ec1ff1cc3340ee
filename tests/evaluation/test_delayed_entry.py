import json
from pathlib import Path

import numpy as np
import pytest

from helpers.cohorts.outcomes import Survival
from helpers.evaluation.survival import kaplan_meier, risk_groups, survival_by_group

R = json.loads((Path(__file__).parents[1] / "r" / "risk_groups.json").read_text())
EXPECTED = R["delayed_entry"]


@pytest.fixture(scope="module")
def comparison():
    entry = np.array(R["entry"], dtype=float)
    outcome = Survival(entry + R["months"], np.array(R["event"]) == 1)
    return survival_by_group(outcome, risk_groups(np.array(R["score"]) > 0), entry)


def test_hazard_ratio_equals_coxph(comparison):
    ratio = comparison.hazard_ratio
    assert [ratio.estimate, ratio.low, ratio.high] == pytest.approx(EXPECTED["hazard_ratio"], 1e-5)


def test_log_rank_equals_the_exact_score_test(comparison):
    assert comparison.log_rank_p == pytest.approx(EXPECTED["log_rank_p"], 1e-8)


def test_curve_equals_survfit(comparison):
    curve = comparison.curves["High risk"]
    assert list(curve.steps["survival"][EXPECTED["time"]]) == pytest.approx(EXPECTED["survival"])
    assert list(curve.steps["low"][EXPECTED["time"][:-1]]) == pytest.approx(EXPECTED["low"][:-1])
    assert curve.median.estimate == EXPECTED["median"]


def test_numbers_at_risk_equal_survfit(comparison):
    assert (
        list(map(comparison.curves["High risk"].at_risk, EXPECTED["time"])) == EXPECTED["at_risk"]
    )


def test_the_only_patient_at_risk_relapses_before_the_others_enter():
    outcome = Survival(np.array([2.0, 8, 9, 10]), np.array([True, True, False, True]))
    curve = kaplan_meier(outcome, np.array([1.0, 5, 5, 6]))
    assert curve.steps["survival"][2.0] == 0
    assert curve.median.estimate == 2


def test_a_spell_with_nobody_at_risk_is_bridged():
    outcome = Survival(np.array([2.0, 8, 9, 10]), np.array([False, True, False, True]))
    steps = kaplan_meier(outcome, np.array([1.0, 5, 5, 6])).steps
    assert list(steps["survival"][[2.0, 8.0, 10.0]]) == pytest.approx([1, 2 / 3, 0])
