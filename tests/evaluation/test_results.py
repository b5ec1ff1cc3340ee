import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Binary
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.results import _on_test_set
from helpers.evaluation.splits import KFold
from helpers.models.recipe import clinical
from helpers.models.regression import Logistic

THREE_CASES = Binary(np.arange(8) >= 5)
PERFECT, EMPTY = np.arange(8.0)[:, None], np.zeros((8, 1))


def test_a_perfect_ranking_of_three_cases_is_three_successes_in_three():
    best, worst = _on_test_set(THREE_CASES, PERFECT), _on_test_set(THREE_CASES, -PERFECT)
    bound = 0.025 ** (1 / 3)
    assert (best.low, best.high, best.p) == pytest.approx((bound, 1, 0.25))
    assert (worst.low, worst.high, worst.p) == pytest.approx((0, 1 - bound, 0.25))


def test_its_lead_is_uncertain_too_and_only_an_empty_model_is_exact():
    lead, empty = _on_test_set(THREE_CASES, PERFECT, EMPTY), _on_test_set(THREE_CASES, EMPTY)
    assert lead.low < 0 < lead.estimate and lead.p > 0.05
    assert (empty.low, empty.high, empty.p) == (0.5, 0.5, 1)


def test_a_model_that_is_perfect_in_every_fold_is_still_uncertain():
    event = np.arange(20) >= 14
    table = pd.DataFrame({"marker": event + np.arange(20) / 100}).rename(index=str)
    cohort = Cohort(
        name="Made up",
        kind="simulated",
        source="",
        outcome=Binary(event),
        clinical=table,
        flow=PatientFlow("Made up", 20),
    )
    arms = {"model": Arm(clinical("marker").then(Logistic()))}
    interval = evaluate(cohort, arms, KFold(folds=3, repeats=2), seed=1)["model"].interval
    assert (interval.estimate, interval.low) == pytest.approx((1, 0.025 ** (1 / 6)))
