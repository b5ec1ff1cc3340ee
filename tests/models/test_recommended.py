from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.cohorts.simulation import draw_times, feature_names, patient_ids
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.metrics import measure
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import KFold
from helpers.models.fitting import fit
from helpers.models.hazard import log_cumulative_hazard
from helpers.models.recipe import clinical
from helpers.models.recommended import prepared, recommended

KINDS = ["binary", "survival", "classes"]
TRAIN, TEST = np.arange(200), np.arange(200, 500)


def simulated(kind, effect, seed=0, n=500):
    rng = np.random.default_rng(seed)
    ids, stage = patient_ids(n), rng.normal(size=n)
    values = {"wide": rng.normal(size=(n, 300)), "narrow": rng.normal(size=(n, 20))}
    risk = stage + effect * values["wide"][:, :2].sum(axis=1)
    times, liability = draw_times(rng, risk, 10), risk + rng.logistic(size=n)
    outcomes = {
        "binary": Binary(liability > 0.5),
        "survival": Survival(times.clip(max=15), times < 15),
        "classes": Classes(np.digitize(liability, [-1, 1]), ("low", "middle", "high")),
    }
    layers = {
        name: Layer(pd.DataFrame(x + 8, ids, feature_names(x.shape[1], "G")), "log2")
        for name, x in values.items()
    }
    return Cohort(
        name="Simulated",
        kind="simulated",
        source="",
        outcome=outcomes[kind],
        clinical=pd.DataFrame({"stage": stage}, ids),
        flow=PatientFlow("Simulated", n),
        layers=layers,
    )


def model(cohort, variables=("stage",)):
    layers = {name: prepared(cohort, name) for name in cohort.layers}
    return recommended(clinical(*variables) if variables else None, layers)


def on_new_patients(recipe, cohort):
    fitted = fit(recipe, cohort, seed=0, train=TRAIN)
    return fitted, measure(cohort.outcome.take(TEST), fitted.output.values[TEST])


@pytest.mark.parametrize("kind", KINDS)
def test_an_informative_layer_is_kept_and_helps(kind):
    cohort = simulated(kind, effect=1.2)
    fitted, with_layers = on_new_patients(model(cohort), cohort)
    _, without = on_new_patients(recommended(clinical("stage"), {}), cohort)
    assert "wide" in fitted.learned.details["kept"]
    assert with_layers > without + 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_noise_mostly_fades_to_nothing(kind):
    cohorts = [simulated(kind, effect=0, seed=seed, n=200) for seed in range(20)]
    terms = [list(fit(model(cohort), cohort, seed=0).terms) for cohort in cohorts]
    assert terms.count(["stage"]) >= 16


def test_probabilities_are_right_on_average_though_features_are_far_from_zero():
    cohort = simulated("binary", effect=1.2)
    fitted, _ = on_new_patients(model(cohort), cohort)
    risk = expit(fitted.output.values[TRAIN]).mean()
    assert risk == pytest.approx(cohort.outcome.event[TRAIN].mean(), abs=0.03)


def test_shuffled_outcomes_give_chance_without_clinical_variables():
    cohort = simulated("survival", effect=1.2, n=100)
    arms = {"a": Arm(model(cohort, variables=())).shuffled(20)}
    assert evaluate(cohort, arms, KFold(folds=3, repeats=1), seed=0)["a"].at_chance


def test_counts_with_gaps_and_a_constant_gene_are_prepared():
    cohort = simulated("binary", effect=1.2)
    counts = (2 ** cohort.layer("wide").values).round().assign(flat=5.0)
    counts.iloc[[3, 400], 0] = np.nan
    cohort = replace(cohort, layers={"wide": Layer(counts, "counts")})
    assert on_new_patients(model(cohort), cohort)[1] > 0.8


def test_breslow_by_hand():
    outcome = Survival(np.array([3.0, 1, 2, 2]), np.array([False, True, True, True]))
    hazard = log_cumulative_hazard(outcome, np.log([1, 2, 1, 2]), np.array([0.5, 1, 2.5]))
    np.testing.assert_allclose(np.exp(hazard), [0, 1 / 6, 1 / 6 + 2 / 4])
