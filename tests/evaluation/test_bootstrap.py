import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Binary
from helpers.cohorts.simulation import patient_ids
from helpers.evaluation.bootstrap import bootstrap_auc, independent_difference
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.intervals import Interval
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import Apparent, KFold
from helpers.models.recipe import clinical

BOOT = json.loads((Path(__file__).parents[1] / "r" / "hgsc.json").read_text())["bca"]


def result_of(score, splitter):
    event = np.array(BOOT["event"], dtype=bool)
    cohort = Cohort(
        name="scored",
        kind="simulated",
        source="",
        outcome=Binary(event),
        clinical=pd.DataFrame({"score": score}, patient_ids(len(event))),
        flow=PatientFlow("", len(event)),
    )
    return evaluate(cohort, {"score": Arm(clinical("score"))}, splitter, seed=1)["score"]


def test_limits_match_boot():
    interval = bootstrap_auc(result_of(BOOT["score"], Apparent()), seed=1, resamples=100_000)
    assert interval.estimate == pytest.approx(BOOT["auc"])
    # Each side's Monte-Carlo error is about 0.0005; percentile limits are 0.01 away.
    np.testing.assert_allclose([interval.low, interval.high], BOOT["limits"], atol=0.003)


def test_many_repeats_of_one_score_approach_its_own_interval():
    result = result_of(BOOT["score"], KFold(repeats=50))
    interval = bootstrap_auc(result, seed=1)
    assert interval.estimate == result.mean
    np.testing.assert_allclose([interval.low, interval.high], BOOT["limits"], atol=0.025)


@pytest.mark.parametrize(("score", "auc"), [(0.0, 0.5), (BOOT["event"], 1.0)])
def test_an_empty_or_perfect_model_has_no_width(score, auc):
    interval = bootstrap_auc(result_of(score, KFold(repeats=2)), seed=1)
    assert (interval.low, interval.estimate, interval.high) == pytest.approx((auc, auc, auc))


def test_a_difference_takes_the_margins_on_each_side():
    gap = independent_difference(Interval(0.6, 0.57, 0.65), Interval(0.9, 0.78, 0.94))
    assert (gap.low, gap.estimate, gap.high) == pytest.approx((-0.35, -0.3, -0.17))
