from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from dcurves import dca
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.errors import InputError
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.forecasts import Forecasts, horizon_for
from helpers.evaluation.optimism import optimism_by_step
from helpers.evaluation.pipelines import pipeline_optimism
from helpers.evaluation.protocols import Arm
from helpers.evaluation.sample_size import minimum_patients
from helpers.evaluation.splits import KFold
from helpers.evaluation.stability import Twins, stability
from helpers.evaluation.survival import proportional_hazards_p
from helpers.models import CoxNetCV
from helpers.models.kernels.concordance import concordance
from helpers.models.multinomial_step import Multinomial
from helpers.models.recipe import Sees, clinical
from helpers.models.regression import Logistic
from helpers.models.steps import AnovaScreen, ElasticNet, SensitivityCutOff
from helpers.report.checklist import OPEN, checklist
from helpers.report.methods import methods_paragraph


def simulated(kind="binary", effect=1.0, n=400, n_features=1):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n, n_features))).add_prefix("x").rename(index=str)
    risk = effect * table["x0"].to_numpy()
    times, ends = rng.exponential(900 * np.exp(-risk)), rng.uniform(0, 2500, n)
    liability = risk + rng.logistic(size=n)
    outcome = {
        "binary": Binary(liability > 0.5),
        "survival": Survival(np.minimum(times, ends), times < ends),
        "classes": Classes(np.digitize(liability, [-1, 1]), ("a", "b", "c")),
    }[kind]
    flow = PatientFlow("Simulated", n)
    return Cohort(name="S", kind="simulated", source="", outcome=outcome, clinical=table, flow=flow)


def result_of(cohort, *steps):
    arms = {"a": Arm(clinical(*cohort.clinical).then(*steps))}
    return evaluate(cohort, arms, KFold(folds=5, repeats=2), seed=0)["a"]


def forecasts_of(cohort, *steps):
    return Forecasts.of(result_of(cohort, *steps), horizon_for(cohort.outcome))


@pytest.mark.parametrize(
    ("kind", "step"),
    [("binary", Logistic()), ("survival", ElasticNet()), ("classes", Multinomial())],
)
def test_a_right_model_is_calibrated(kind, step):
    forecasts = forecasts_of(simulated(kind, n=3000), step)
    curve = forecasts.curve()
    np.testing.assert_allclose(curve["observed"], curve["predicted"], atol=0.06)
    assert forecasts.brier_gain().low > 0
    if kind != "classes":
        assert forecasts.slope().estimate == pytest.approx(1, abs=0.03)


def test_an_overfitted_model_has_a_slope_below_one():
    assert forecasts_of(simulated(n=150, n_features=30), Logistic()).slope().high < 1


def test_an_empty_model_gains_nothing_and_has_no_slope():
    forecasts = forecasts_of(simulated(), AnovaScreen(0.0), ElasticNet())
    assert forecasts.brier_gain().estimate == 0
    assert np.isnan(forecasts.slope().estimate)
    assert len(forecasts.curve()) == 1


def test_brier_score_and_net_benefit_agree_with_the_libraries():
    forecasts = forecasts_of(simulated(), Logistic())
    table = pd.DataFrame({"y": forecasts.happened[:, 0] * 1, "model": forecasts.predicted[:, 0]})
    assert forecasts.brier().estimate == pytest.approx(brier_score_loss(table["y"], table["model"]))
    theirs = dca(table, "y", ["model"], [0.1, 0.3, 0.6]).groupby("model")["net_benefit"]
    ours = forecasts.net_benefit(np.array([0.1, 0.3, 0.6]))
    np.testing.assert_allclose(ours["model"], theirs.get_group("model"))
    np.testing.assert_allclose(ours["everyone"], theirs.get_group("all"))


def test_a_weighted_concordance_by_hand():
    # The first patient beats one of two; the second, with weight 4, beats the third.
    assert concordance([1, 2, 3], [1, 1, 0], [1, 2, 0], np.array([1, 4, 9])) == 5 / 6


def test_uno_c_recovers_the_uncensored_concordance():
    rng = np.random.default_rng(1)
    cohort = simulated("survival", n=4000)
    risk = cohort.column("x0").to_numpy()
    times, ends = rng.exponential(900 * np.exp(-risk)), rng.exponential(400, 4000)
    censored = replace(cohort, outcome=Survival(np.minimum(times, ends), times < ends))
    uno = Forecasts.of(result_of(censored, ElasticNet(folds=3)), 730.0).uno()
    assert uno.low < concordance(times, times <= 730, risk) < uno.high


def test_crossing_hazards_are_noticed():
    rng = np.random.default_rng(0)
    group = np.arange(300) % 2.0
    outcome = Survival(rng.weibull(0.6 + 2 * group), np.ones(300, dtype=bool))
    assert proportional_hazards_p(outcome, group) < 1e-6


def test_optimism_is_put_down_to_the_step_that_leaks():
    cohort = simulated(effect=0, n=80, n_features=500)
    everyone = {"sees": Sees.DEVELOPMENT}
    model = clinical(*cohort.clinical).then(
        AnovaScreen(0.03, **everyone), ElasticNet(folds=3), SensitivityCutOff(**everyone)
    )
    table = optimism_by_step(cohort, model, KFold(folds=5, repeats=2), seed=0).table()
    assert table.loc[("score", "screening"), "95% low"] > 0
    assert table.loc[("score", "choosing a cut-off"), "adds"] == 0
    assert table.loc[("risk groups", "choosing a cut-off"), "adds"] != 0
    score = table.loc["score"]
    assert score["mean"].iloc[0] + score["adds"].sum() == pytest.approx(score["mean"].iloc[-1])


def test_a_users_pipeline_is_taken_apart():
    cohort = simulated(effect=0, n=60, n_features=500)
    table = cohort.clinical.assign(site=["A", "B", "C"] * 20)
    encoder = make_column_transformer((OneHotEncoder(), ["site"]), remainder=StandardScaler())
    pipeline = make_pipeline(encoder, SelectKBest(k=15), LogisticRegression())
    gains = pipeline_optimism(pipeline, table, cohort.outcome.y, repeats=1).table()["adds"]["score"]
    assert gains["selectkbest"] > 0.2 > 0.05 > abs(gains["columntransformer"])


def test_a_survival_pipeline_and_a_miscoded_outcome():
    cohort = simulated("survival", n=150, n_features=3)
    pipeline = make_pipeline(StandardScaler(), CoxNetCV())
    optimism = pipeline_optimism(pipeline, cohort.clinical.to_numpy(), cohort.outcome.y, repeats=1)
    assert optimism.stages["leak-free"].mean > 0.65
    with pytest.raises(InputError, match="0 and 1"):
        pipeline_optimism(pipeline, cohort.clinical, cohort.outcome.event + 1)


def test_twins_share_no_training_patient():
    first, second = Twins().draw(None, simulated().outcome, 400, np.random.default_rng(0))
    assert len({*first.train, *second.train, *first.test}) == 400
    assert len(first.train) == len(second.train) == 160


def test_a_real_marker_is_stable_and_noise_is_not():
    model = clinical(*(f"x{i}" for i in range(100)))
    real, noise = (
        stability(
            simulated(effect=effect, n_features=100),
            model.then(AnovaScreen(p), Logistic()),
            None,
            pairs=5,
            seed=0,
        )
        for effect, p in ((2, 1e-4), (0, 0.05))
    )
    assert (real.features.index[0], real.features.iloc[0]) == ("x0", 1)
    assert real.overlap > 0.8 > 0.2 > noise.overlap
    assert real.disagreement < 0.15 < 0.3 < noise.disagreement


def test_rileys_published_examples():
    assert minimum_patients(24, 0.174, survival=False, cox_snell=0.288) == 662
    assert minimum_patients(30, 0.065 * 2.07, survival=True, cox_snell=0.051) == 5143


def test_the_methods_and_checklist_follow_the_run():
    cohort = simulated().exclude(np.arange(400) < 7, "Too young")
    result = result_of(cohort, AnovaScreen(0.02), ElasticNet(folds=4))
    methods = methods_paragraph(cohort, result, seed=0, version="1")
    for words in ("393 simulated patients of 400", "Too young: 7", "p: 0.02", "folds: 4", "5-fold"):
        assert words in methods
    answers = checklist(cohort, result, {"10": "Enough"})["answer"]
    assert (answers["10"], answers["17"], len(answers)) == ("Enough", OPEN, 52)
    assert f"{result.mean:.3f}" in answers["23a"]
