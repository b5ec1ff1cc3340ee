from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Survival
from helpers.cohorts.simulation import draw_times, patient_ids
from helpers.evaluation.permutation import cut_off_test, permutation_p
from helpers.models.best_cut_off import BestCutOff
from helpers.models.recipe import Learned, Sees, Step, clinical
from helpers.models.screening import cox_screen
from helpers.models.transforms import Linear


@dataclass(frozen=True)
class EachAlone(Step):
    """Weights that overfit freely and cost little."""

    kind = "fitting"

    def fit(self, training):
        weights = cox_screen(training.table.values, training.outcome.y)["coef"].to_numpy()
        return Learned((Linear.score(weights),))


MODEL = clinical(*"abcdefghi").then(EachAlone(sees=Sees.DEVELOPMENT), BestCutOff())


def patients(seed, effect):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(60, 9)), patient_ids(60), list("abcdefghi"))
    outcome = Survival(draw_times(rng, effect * table["a"].to_numpy(), 20), rng.random(60) < 0.7)
    flow = PatientFlow("all", 60)
    return Cohort(
        name="test", kind="simulated", source="", outcome=outcome, clinical=table, flow=flow
    )


def test_p_counts_the_observed_arrangement_and_ties():
    assert permutation_p(3.0, np.array([1, 3 - 1e-12, np.nan, 4])) == pytest.approx(3 / 5)
    assert permutation_p(9.0, np.arange(4.0)) == pytest.approx(1 / 5)
    assert permutation_p(np.nan, np.arange(4.0)) == 1


def test_noise_fools_the_log_rank_test_but_not_the_permutation_test():
    tests = [cut_off_test(patients(seed, 0), MODEL, shuffles=19, seed=seed) for seed in range(30)]
    assert np.mean([test.uncorrected_p < 0.05 for test in tests]) > 0.8
    # Uniform on 1/20 ... 20/20: within three standard errors of 0.525.
    assert np.mean([test.p for test in tests]) == pytest.approx(0.525, abs=3 * 0.288 / 30**0.5)


def test_a_strong_signal_beats_every_shuffle():
    assert cut_off_test(patients(0, 2), MODEL, shuffles=19, seed=0).p == pytest.approx(0.05)
