from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort_file import read_cohort
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Survival
from helpers.cohorts.standard_curves import quantify
from helpers.cohorts.write_out import write_cohort
from helpers.errors import InputError
from helpers.evaluation.evaluator import evaluate, refit
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import Apparent
from helpers.models.best_cut_off import BestCutOff
from helpers.models.combat import Harmonise
from helpers.models.fitting import fit
from helpers.models.freezing import freeze, measurements
from helpers.models.recipe import Sees, clinical, join
from helpers.models.steps import Impute, Standardise
from helpers.studies.claims import claims_table
from helpers.studies.oracle import STUDY, endpoints, public, published, samples
from helpers.studies.oracle.parameters import REMISSION, VISIT_PAIRS, OracleParameters
from helpers.studies.oracle.plan import make_plan
from helpers.studies.oracle.simulated import PLANTED
from helpers.studies.oracle.simulated_plates import write_plate
from helpers.studies.oracle.steps import AlphaSearch, BestProteins, alpha_table

DEFAULTS = OracleParameters()
LATER = "Simulated validation cohort"


@pytest.fixture(scope="module")
def cohort():
    return STUDY.simulate(DEFAULTS)


def fitted(cohort, leaks=(), by="log_rank", **parameters):
    plan = make_plan(cohort, OracleParameters(**parameters))
    proteins = plan.proteins
    if plan.harmonises:
        harmonise = Harmonise(plan.calibration, plan.batches, sees=Sees.VALIDATION_FEATURES)
        proteins = join(proteins, clinical("batch")).then(harmonise)
    predictors = join(clinical(*plan.predictors), proteins.then(Impute(), BestProteins(4)))
    model = predictors.then(Impute(), Standardise(), AlphaSearch(), BestCutOff(by))
    return plan, refit(plan.cohort, Arm(model, leaks), plan.splitter, seed=1)[0]


def frozen(cohort):
    plan, model = fitted(cohort)
    return plan, freeze(model, plan.everyone, train=np.arange(71), study="oracle", performance={})


def with_validation_proteins(cohort, change):
    later = cohort.validation[LATER]
    layers = {"proteins": Layer(change(later.layer("proteins").values), "log2")}
    return replace(cohort, validation={LATER: replace(later, layers=layers)})


def test_the_simulation_has_the_papers_sizes(cohort):
    everyone = cohort.pooled_with(LATER)
    assert (cohort.n_patients, everyone.n_patients) == (71, 104)
    assert everyone.column("ca125").isna().sum() == 18
    assert everyone.layer("proteins").values.shape == (104, 26)
    assert (everyone.column("time_to_death") >= everyone.outcome.time).all()


def test_planted_proteins_are_chosen_far_more_often_than_others():
    kept = []
    for seed in range(2, 8):
        plan = make_plan(STUDY.simulate(OracleParameters(seed=seed)), DEFAULTS)
        best = fit(plan.proteins.then(Impute(), BestProteins(4)), plan.cohort, seed=seed)
        kept += [name.removeprefix("proteins:") in PLANTED for name in best.output.names]
    assert np.mean(kept) > 3 * 4 / 26


def test_calibration_removes_most_of_the_kits_shift(cohort):
    plan, model = fitted(cohort)
    part = model.part(Harmonise)

    def shift(fitted):
        means = (
            fitted.frame(plan.everyone).filter(like="proteins").groupby(plan.in_validation).mean()
        )
        return means.diff().iloc[1].mean()

    assert not plan.uses_validation_features
    assert abs(shift(part)) < shift(part.inputs[0]) / 2


def test_the_most_concordant_alpha_wins(cohort):
    _, model = fitted(cohort)
    alphas = alpha_table(model)["apparent C"]
    assert len(alphas) == 11
    assert model.part(AlphaSearch).learned.details["alpha"] == alphas.idxmax()


@pytest.mark.parametrize(("leaks", "unchanged"), [((), True), (("harmonising",), False)])
def test_validation_features_reach_the_model_only_as_published(cohort, leaks, unchanged):
    other = with_validation_proteins(cohort, lambda values: values * 2)
    first, second = (fitted(patients, leaks)[1].output.values[:71] for patients in (cohort, other))
    assert np.array_equal(first, second) == unchanged


def test_validation_patients_calibrate_when_named_or_when_nothing_else_can(cohort):
    named = make_plan(cohort, OracleParameters(calibration="SIM-0072, SIM-0080, SIM-0090"))
    assert list(named.calibration.values.index) == ["SIM-0072", "SIM-0080", "SIM-0090"]
    alone = make_plan(replace(cohort, tables={}), DEFAULTS)
    assert len(alone.calibration.values) == 33
    assert named.uses_validation_features and alone.uses_validation_features


def test_resampling_chooses_among_all_candidates_when_validation_has_four(cohort):
    plan, model = fitted(with_validation_proteins(cohort, lambda values: values[list(PLANTED)]))
    assert {name.partition(":")[2] for name in model.part(BestProteins).output.names} == set(
        PLANTED
    )
    assert fit(plan.proteins, plan.cohort, seed=0).output.n_features == 26


def test_the_exported_model_refuses_a_batch_never_calibrated(cohort):
    plan, model = frozen(cohort)
    patients = measurements(model, plan.everyone)
    np.testing.assert_allclose(
        model.predict(patients)["score"], fitted(cohort)[1].output.values[:, 0]
    )
    with pytest.raises(InputError, match="third kit"):
        model.predict(patients.assign(batch="third kit"))


def test_a_cohort_file_gives_the_same_scores(cohort, tmp_path):
    own = read_cohort(write_cohort(cohort, tmp_path, STUDY.roles), STUDY.roles)
    own = samples.with_users_samples(own, DEFAULTS, Path)
    assays = (quantify(patients.tables["wells"]) for patients in (own, cohort))
    pd.testing.assert_frame_equal(*(assay.against_instrument() for assay in assays))
    np.testing.assert_allclose(fitted(own)[1].output.values, fitted(cohort)[1].output.values)


def test_plates_supply_the_proteins_of_a_cohort_without_them(cohort, tmp_path):
    true = cohort.layer("proteins").values.dropna()[:30]
    write_plate(tmp_path / "run.csv", 2**true, np.random.default_rng(0))
    bare = replace(cohort, layers={}, validation={})
    read = samples.with_plates(bare, [tmp_path / "run.csv"], None, "5pl").layer("proteins").values
    assert list(read.index) == list(true.index)
    assert (read - true).abs().stack().median() < 0.1


def test_draws_are_scored_by_their_own_measurements(cohort):
    plan, model = frozen(cohort)
    changes = samples.changes_over_time(model, plan.everyone, REMISSION, VISIT_PAIRS)
    assert [len(paired.pairs) for paired in changes.values()] == [19, 9, 7]
    assert changes["Remission to recurrence"].change.low > 0
    without = replace(plan.everyone, tables={"draws": cohort.tables["draws"].drop(columns="batch")})
    with pytest.raises(InputError, match="lacks 'batch'"):
        samples.changes_over_time(model, without, REMISSION, VISIT_PAIRS)


@pytest.mark.parametrize(
    ("visit", "message"), [("Recurence", "Did you mean 'recurrence'"), ("Recurrence", "twice")]
)
def test_bad_draws_are_refused(cohort, visit, message):
    draws = pd.DataFrame({"Patient": ["SIM-0001"] * 2, "Visit": ["recurrence", visit]})
    with pytest.raises(InputError, match=message):
        samples.with_users_samples(replace(cohort, tables={"draws": draws}), DEFAULTS, Path)


def test_endpoints_by_hand(cohort):
    columns = {"time_to_draw": [6, 9], "time_to_death": [20, np.nan], "died": [1, 0]}
    two = replace(
        cohort,
        outcome=Survival(np.array([5.0, 30]), np.array([True, False])),
        clinical=pd.DataFrame(columns, cohort.patients[:2]),
    )
    times = [endpoints.endpoint(two, name).time for name in ("TTR", "TTD", "PFS", "OS")]
    np.testing.assert_array_equal(times, [[5, 30], [20, np.nan], [11, 39], [26, np.nan]])


def test_what_a_cohort_cannot_support_is_left_out_with_a_reason(cohort):
    bare = replace(cohort, clinical=cohort.clinical[["age"]], validation={}, tables={}, design={})
    plan, model = fitted(bare)
    high_risk = model.frame(plan.everyone)["high_risk"] == 1
    assert list(endpoints.by_endpoint(plan.everyone, high_risk)) == ["TTR, all"]
    assert not endpoints.by_subgroup(plan.everyone, high_risk)
    assert "`time_to_draw`" in plan.why_not("from diagnosis")
    assert not any(map(plan.supports, ("harmonising", "validation", "plates", "ca125", "brca")))


@pytest.mark.parametrize(
    ("columns", "parameters", "message"),
    [
        ({}, {"candidates": ["BNDF"]}, "Did you mean 'BDNF'"),
        ({}, {"predictors": ["age", "died"]}, "'died'"),
        ({}, {"calibration": ["SIM-0001"]}, "only validation patients"),
        ({"batch": ["stray"] + ["first kit"] * 70}, {}, "'stray' has one patient"),
        ({"advanced_stage": "IIIC"}, {}, "'IIIC'"),
        ({"time_to_death": lambda table: table["time_to_death"] * 30}, {}, "30 times.* in months"),
        ({"time_to_draw": -1}, {}, "negative"),
    ],
)
def test_refusals(cohort, columns, parameters, message):
    with pytest.raises(InputError, match=message):
        make_plan(
            replace(cohort, clinical=cohort.clinical.assign(**columns)),
            OracleParameters(**parameters),
        )


def test_the_published_score_is_the_weighted_sum_of_scaled_predictors(cohort):
    model = published.published_model(make_plan(cohort, DEFAULTS).proteins, cohort)
    table = measurements(model, cohort).rename(columns=lambda name: name.removeprefix("proteins:"))
    filled = table.fillna(table.mean())
    weights = pd.Series(published.CLINICAL_WEIGHTS | published.PROTEIN_WEIGHTS)
    expected = ((filled - filled.mean()) / filled.std()) @ weights
    scored = model.predict(measurements(model, cohort))
    np.testing.assert_allclose(scored["score"], expected)
    np.testing.assert_array_equal(scored["high_risk"], expected > 0.2733072)
    assert "approximate" in model.notes[0]


def test_only_the_papers_own_arithmetic_gets_a_verdict(cohort):
    verdicts = claims_table(published.claims({"apparent.c_index": 0.72}), cohort)["verdict"]
    assert list(verdicts[-4:]) == ["reproduced"] * 3 + ["not reproduced"]
    assert verdicts[:-4].str.startswith("cannot").all()


@pytest.mark.public
def test_tcga_without_combat_agrees_with_an_analysis_in_r(public_data):
    # R's ridge fit: C 0.66 and HR 3.5 in discovery; C 0.59 and HR 1.68 in validation.
    tcga = STUDY.public(OracleParameters(data=public_data))
    plan, model = fitted(tcga, by="hazard_ratio", harmonise=False)
    assert (plan.cohort.n_patients, plan.in_validation.sum()) == (144, 96)
    high_risk = model.frame(plan.everyone)["high_risk"] == 1
    for splitter, rows, concordance, ratio in (
        (Apparent(), ~plan.in_validation, 0.66, 3.5),
        (plan.splitter, plan.in_validation, 0.59, 1.68),
    ):
        found = evaluate(plan.cohort, {"model": Arm(model.recipe)}, splitter, seed=1)["model"].mean
        assert found == pytest.approx(concordance, abs=0.04)
        interval = endpoints.by_risk(plan.everyone, high_risk[rows]).hazard_ratio
        assert interval.low < ratio < interval.high


@pytest.mark.public
def test_prince_has_paired_draws(public_data):
    trial = public.prince_trial(public_data)
    assert trial.layer("proteins").values.shape == (102, 4)
    visits = trial.tables["draws"]["visit"].value_counts().to_dict()
    assert visits == {"cycle 2": 90, "day 15": 79, "cycle 4": 75}


def test_discovery_keeps_what_the_validation_cohort_lacks(cohort):
    later = cohort.validation[LATER]
    bare = replace(
        cohort, validation={LATER: replace(later, clinical=later.clinical[["age", "batch"]])}
    )
    (plan, model), (whole, expected) = fitted(bare), fitted(cohort)
    assert (plan.predictors, plan.left_out) == (whole.predictors, whole.left_out)
    np.testing.assert_array_equal(model.output.values[:71], expected.output.values[:71])
    assert "'ca125' is imputed from discovery" in plan.cohort.validation[LATER].notes[-1]
    high_risk = model.frame(plan.everyone)["high_risk"][plan.in_validation] == 1
    assert list(endpoints.by_endpoint(plan.everyone, high_risk)) == ["TTR, all"]


@pytest.mark.parametrize("is_blank", [False, True])
def test_a_winner_that_validation_did_not_measure_is_named(cohort, is_blank):
    whole = make_plan(cohort, OracleParameters())
    best = whole.proteins.then(Impute(), BestProteins(4))
    assert whole.winners_lacking(best, seed=1) == []
    winner = fit(best, whole.cohort, seed=1).output.names[0].partition(":")[2]
    without = with_validation_proteins(
        cohort, lambda x: x.assign(**{winner: np.nan}) if is_blank else x.drop(columns=winner)
    )
    assert make_plan(without, OracleParameters()).winners_lacking(best, seed=1) == [winner]
