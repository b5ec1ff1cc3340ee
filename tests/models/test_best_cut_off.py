import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.outcomes import Survival
from helpers.evaluation.survival import survival_by_group
from helpers.models.best_cut_off import MOST_CUTS, BestCutOff, try_cuts
from helpers.models.recipe import Training
from helpers.models.table import Table

R = json.loads((Path(__file__).parents[1] / "r" / "risk_groups.json").read_text())
SCORES, OUTCOME = np.array(R["score"]), Survival(np.array(R["months"]), np.array(R["event"]) == 1)


def search(scores, outcome, by):
    table, everyone = Table.of(scores[:, None], ["score"]), np.arange(len(scores))
    training = Training(
        table, outcome, np.random.default_rng(0), everyone >= 0, pd.DataFrame(), everyone
    )
    learned = BestCutOff(by).fit(training)
    return learned.details, learned.apply(table).values[:, 1]


@pytest.mark.parametrize("field", R["cuts"])
def test_every_cut_equals_coxph_and_survdiff(field):
    found = getattr(try_cuts(SCORES, OUTCOME), field)
    np.testing.assert_allclose(found, R["cuts"][field], rtol=1e-6, atol=1e-10)


@pytest.mark.parametrize("by", ["hazard_ratio", "log_rank"])
def test_the_largest_statistic_wins(by):
    details, high_risk = search(SCORES, OUTCOME, by)
    cut_off = R["cuts"]["cut_off"][np.argmax(R["cuts"][by])]
    assert details["cut_off"] == pytest.approx(cut_off)
    np.testing.assert_array_equal(high_risk, cut_off < SCORES)


def test_perfect_separation_by_hand():
    # The two high scorers die first. Expected: 2/4 + 1/3; variance: 1/4 + 2/9.
    cuts = try_cuts(np.array([0.0, 1, 0, 1]), Survival(np.array([3.0, 1, 4, 2]), np.ones(4, bool)))
    assert cuts.log_rank == pytest.approx([(2 - 5 / 6) / np.sqrt(17 / 36)])
    assert np.isnan(cuts.hazard_ratio).all()


@pytest.mark.parametrize("by", ["hazard_ratio", "log_rank"])
def test_an_empty_model_calls_nobody_high_risk(by):
    details, high_risk = search(np.zeros(60), OUTCOME, by)
    assert np.isnan(details["statistic"])
    assert not high_risk.any()


def test_a_large_cohort_tries_a_bounded_number_of_cuts():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=2000)
    outcome = Survival(rng.exponential(np.where(scores > 0.5, 0.2, 1)), np.ones(2000, bool))
    details, _ = search(scores, outcome, "log_rank")
    assert len(details["cuts"].cut_off) == MOST_CUTS
    assert details["cut_off"] == pytest.approx(0.5, abs=0.1)


def test_reported_hazard_ratios_are_those_of_the_search_even_in_a_tail():
    rng, few = np.random.default_rng(0), np.arange(34) < 4
    for _ in range(15):
        outcome = Survival(rng.exponential(np.where(few, 0.08, 1)), rng.random(34) < 0.5)
        (searched,) = try_cuts(few.astype(float), outcome).hazard_ratio
        reported = survival_by_group(outcome, few).hazard_ratio.estimate
        assert reported == pytest.approx(searched, rel=1e-5, nan_ok=True)
