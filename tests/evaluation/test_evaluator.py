from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Survival
from helpers.cohorts.simulation import draw_cases, draw_times, feature_names, patient_ids
from helpers.errors import InputError
from helpers.evaluation.evaluator import evaluate, refit
from helpers.evaluation.protocols import Arm, protocols
from helpers.evaluation.splits import Apparent, Chronological, External, Holdout, KFold
from helpers.models.net import cross_validate
from helpers.models.recipe import Learned, Sees, Step, clinical, join, layer
from helpers.models.steps import AnovaScreen, CoxScreen, ElasticNet, Impute, MedianCutOff
from helpers.models.transforms import Linear

CLINICAL = clinical("age", "stage").then(Impute(sees=Sees.DEVELOPMENT))
SCREENS = {"binary": AnovaScreen, "survival": CoxScreen}


def simulated(kind="binary", effect=0.0, n=90, n_genes=400, seed=0):
    rng = np.random.default_rng(seed)
    ids = patient_ids(n)
    genes = pd.DataFrame(rng.normal(size=(n, n_genes)), ids, feature_names(n_genes, "G"))
    table = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(60, 9, n)),
            "stage": pd.Categorical(rng.choice(["I", "II", "III"], n)),
            "year": rng.integers(2000, 2010, n),
        },
        ids,
    )
    risk = effect * genes.iloc[:, :2].sum(axis=1).to_numpy()
    if kind == "binary":
        outcome = Binary(draw_cases(rng, risk, n * 2 // 5))
    else:
        times = draw_times(rng, risk, 100)
        outcome = Survival(times.clip(max=150), times < 150)
    return Cohort(
        name="Simulated",
        kind="simulated",
        source="Simulated.",
        outcome=outcome,
        clinical=table,
        flow=PatientFlow("Simulated", n),
        layers={"genes": Layer(genes, "continuous")},
    )


def model(kind="binary"):
    genes = layer("genes").then(SCREENS[kind](0.03, sees=Sees.DEVELOPMENT))
    return join(CLINICAL, genes).then(ElasticNet(folds=3))


@pytest.mark.parametrize("kind", SCREENS)
def test_shuffled_outcomes_give_chance_unless_the_screen_leaks(kind):
    arms = protocols(model(kind), CLINICAL.then(ElasticNet(folds=3)), shuffles=20)
    evaluation = evaluate(simulated(kind), arms, KFold(folds=5, repeats=2), seed=1)
    assert evaluation["permuted.leak_free"].at_chance
    assert evaluation["permuted.as_published"].interval.low > 0.6


@pytest.mark.parametrize("kind", SCREENS)
def test_a_planted_signal_is_found(kind):
    cohort = simulated(kind, effect=1.5, n=160, n_genes=100)
    arms = {"genes": Arm(model(kind)), "clinical": Arm(CLINICAL.then(ElasticNet(folds=3)))}
    evaluation = evaluate(cohort, arms, Holdout(repeats=12), seed=1)
    assert evaluation["genes"].minus(evaluation["clinical"]).low > 0
    shares = evaluation["genes"].term_shares()
    assert shares["genes:G00001"] == shares["genes:G00002"] == 1


@pytest.mark.parametrize(("arm", "unchanged"), [(Arm, True), (Arm.as_published, False)])
def test_held_out_patients_change_only_a_leaking_model(arm, unchanged):
    cohort, splitter = simulated(effect=1.0), Chronological("year")
    recipe = model().then(MedianCutOff(sees=Sees.DEVELOPMENT))
    before, split = refit(cohort, arm(recipe), splitter, seed=1)

    event, table = cohort.outcome.event.copy(), cohort.clinical.copy()
    genes = cohort.layer("genes").values.copy()
    event[split.test] ^= True
    genes.iloc[split.test] *= 5
    table.iloc[split.test, 0] += 40
    changed = replace(
        cohort, outcome=Binary(event), clinical=table, layers={"genes": Layer(genes, "continuous")}
    )
    after, _ = refit(changed, arm(recipe), splitter, seed=1)
    assert len(before.terms)
    assert before.coefficients().equals(after.coefficients()) == unchanged
    assert (before.learned.details == after.learned.details) == unchanged


def test_neither_workers_nor_other_arms_change_a_result():
    cohort, splitter = simulated(effect=1.0), KFold(folds=3, repeats=4)
    alone = evaluate(cohort, {"leak_free": Arm(model())}, splitter, seed=5)
    with parallel_config(n_jobs=2):
        together = evaluate(cohort, protocols(model(), None, shuffles=2), splitter, seed=5)
    np.testing.assert_array_equal(alone["leak_free"].values, together["leak_free"].values)


def test_refit_gives_the_model_that_was_scored():
    cohort, splitter, arm = simulated(effect=1.0), KFold(folds=3, repeats=2), Arm(model())
    scored = evaluate(cohort, {"a": arm}, splitter, seed=2)["a"].repeats[1].splits[2]
    fitted, split = refit(cohort, arm, splitter, seed=2, repeat=1, fold=2)
    np.testing.assert_array_equal(fitted.output.values[split.test], scored.test_output)


def test_an_empty_model_counts_as_exactly_chance():
    nothing = layer("genes").then(AnovaScreen(0.0), ElasticNet())
    result = evaluate(simulated(), {"a": Arm(nothing)}, KFold(folds=7, repeats=2), seed=1)["a"]
    assert (result.mean, result.n_empty) == (0.5, 14)
    assert set(result.out_of_sample()["percentile"]) == {0.5}
    assert not result.out_of_sample()["high_risk"].any()


@dataclass(frozen=True)
class FirstColumn(Step):
    """Scores by the first column, and records the patients that it was shown."""

    kind = "fitting"

    def fit(self, training):
        weights = np.eye(training.table.n_features)[0]
        seen = {"patients": set(training.clinical.index), "outcome": training.outcome}
        return Learned((Linear.score(weights),), seen)


def details(fitted):
    return fitted.learned.details


def test_a_shared_part_is_fitted_once_for_each_training_set():
    shared = layer("genes").then(FirstColumn())
    arms = {
        "alone": Arm(shared, keep=lambda fitted: fitted),
        "cut": Arm(shared.then(MedianCutOff()), keep=lambda fitted: fitted.inputs[0]),
    }
    evaluation = evaluate(simulated(), arms, KFold(folds=3, repeats=1), seed=1)
    assert len({id(fitted) for result in evaluation.values() for fitted in result.kept}) == 3


@pytest.mark.parametrize(
    ("sees", "n_seen", "has_outcome"),
    [
        (Sees.TRAINING, 60, True),
        (Sees.DEVELOPMENT, 60, True),
        (Sees.VALIDATION_FEATURES, 90, False),
        (Sees.VALIDATION_OUTCOMES, 90, True),
    ],
)
def test_a_step_sees_validation_patients_only_as_published(sees, n_seen, has_outcome):
    cohort = simulated().hold_out(np.arange(90) >= 60, "Later")
    recipe = layer("genes").then(FirstColumn(sees=sees))
    arms = {"free": Arm(recipe, keep=details), "paper": Arm.as_published(recipe, keep=details)}
    evaluation = evaluate(cohort, arms, External("Later"), seed=1)
    (free,), (paper,) = evaluation["free"].kept, evaluation["paper"].kept
    assert free["patients"] == set(cohort.patients)
    assert (len(paper["patients"]), paper["outcome"] is not None) == (n_seen, has_outcome)


def test_models_with_different_layers_are_compared_on_the_patients_of_both():
    cohort = simulated(effect=1.0)
    genes = cohort.layer("genes")
    some = Layer(genes.values.iloc[::2], "continuous")
    cohort = replace(cohort, layers={"genes": genes, "some": some})
    arms = {name: Arm(layer(name).then(FirstColumn())) for name in cohort.layers}
    for splitter in (KFold(folds=3, repeats=2), Apparent()):
        evaluation = evaluate(cohort, arms, splitter, seed=1)
        assert evaluation.metrics()["some.n_patients"] == 45
        assert evaluation["genes"].mean != evaluation["some"].mean
        assert evaluation["genes"].minus(evaluation["some"]).estimate == 0


def test_models_that_agree_on_every_split_are_not_certain_to_be_equal():
    arm = Arm(layer("genes").then(FirstColumn()))
    result = evaluate(simulated(), {"a": arm}, Holdout(repeats=10), seed=1)["a"]
    lead = result.minus(result)
    assert lead.estimate == 0
    assert 0 < lead.high < result.interval.high - result.mean


def test_a_score_below_chance_is_not_flipped():
    arms = {"a": Arm(layer("genes").then(FirstColumn()))}
    assert evaluate(simulated(effect=-2.0), arms, Apparent(), seed=1)["a"].interval.high < 0.5


def test_few_events_lower_the_folds_or_are_refused():
    arms = {"a": Arm(model())}
    four = replace(simulated(), outcome=Binary(np.arange(90) < 4))
    result = evaluate(four, arms, KFold(repeats=1), seed=1)["a"]
    assert result.splitter.description == "4-fold cross-validation"
    assert np.isfinite(result.values).all()
    with pytest.raises(InputError, match="2 events among 90"):
        evaluate(replace(four, outcome=Binary(np.arange(90) < 2)), arms, KFold(repeats=1), seed=1)


def test_tuning_on_the_test_folds_reads_one_cross_validated_path():
    cohort = simulated(effect=1.0, n_genes=20)
    arm = Arm.as_published(layer("genes").then(ElasticNet(sees=Sees.TEST_FOLDS)))
    splits = evaluate(cohort, {"a": arm}, KFold(folds=5, repeats=1), seed=1)["a"].splits
    folds = np.empty(90, dtype=int)
    for fold, split in enumerate(splits):
        folds[split.test] = fold
    genes = cohort.layer("genes").values.to_numpy()
    path = cross_validate(genes, cohort.outcome.y, folds=folds, keep_folds=True, early_stop=True)
    scores = genes @ path.fold_coef("min").T + path.fold_intercept("min")
    for fold, split in enumerate(splits):
        np.testing.assert_allclose(split.test_output[:, 0], scores[split.test, fold])
