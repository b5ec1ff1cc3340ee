import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import hypergeom

from helpers.biology.cell_types import compare_fractions
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, CompetingRisks, Survival
from helpers.errors import InputError
from helpers.evaluation.competing_risks import fine_gray
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm, protocols
from helpers.evaluation.splits import External, Holdout
from helpers.evaluation.survival import kaplan_meier
from helpers.models.fitting import fit
from helpers.models.kernels.concordance import concordance
from helpers.models.steps import MedianCutOff
from helpers.studies.luad import mechanisms
from helpers.studies.luad.claims import paper_claims
from helpers.studies.luad.description import unsupported
from helpers.studies.luad.external import shared_with
from helpers.studies.luad.feature_sets import FeatureSets
from helpers.studies.luad.public import public_cohort
from helpers.studies.luad.recipes import LASSO, Inputs, reading_arms
from helpers.studies.luad.recurrence import cause_of_interest
from helpers.studies.luad.scores import ChosenModel, Stratified, cox_models
from helpers.studies.luad.simulated import simulated_cohort
from helpers.studies.luad.variables import eligible, in_stage


@pytest.fixture(scope="module")
def cohort():
    return eligible(simulated_cohort(0, n_genes=1000, n_mutated_genes=100))


def standard_evaluation(cohort, splits):
    baseline = Inputs.of(cohort)
    papers = baseline.with_adjuvant(cohort)
    models = (recipe.then(LASSO) for recipe in (baseline.combined, baseline.clinical))
    arms = protocols(*models, as_published=papers.combined.then(LASSO))
    return evaluate(cohort, arms | reading_arms(baseline, papers), Holdout(repeats=splits), seed=1)


@pytest.fixture(scope="module")
def evaluation(cohort):
    return standard_evaluation(cohort, 10)


def test_the_simulation_has_the_papers_numbers(cohort):
    assert np.bincount(cohort.outcome.cause).tolist() == [199, 164, 45]
    assert not unsupported(cohort)


def test_planted_signal_is_found_and_shuffled_outcomes_are_at_chance(cohort, evaluation):
    assert evaluation["leak_free"].interval.low > 0.5
    assert evaluation["permuted.leak_free"].at_chance
    planted = cohort.truth["harmful_genes"].union(cohort.truth["protective_genes"])
    screened = fit(Inputs.of(cohort).screened["expression"], cohort, seed=0).output.names
    found = np.isin(screened, "expression:" + planted).sum()
    assert hypergeom.sf(found - 1, 1000, len(planted), len(screened)) < 0.01


def test_only_the_papers_variable_set_has_adjuvant_treatment(evaluation):
    for name, result in evaluation.items():
        columns = next(result.arm.model.parts()).step.columns
        assert ("adjuvant_drugs" in columns) == ("adjuvant" in name or "as_published" in name)


def test_held_out_patients_never_shape_any_feature_set(cohort):
    train, rng = np.arange(285), np.random.default_rng(0)
    order = np.r_[train, 285 + rng.permutation(123)]
    layers = {
        name: replace(each, values=each.values.copy()) for name, each in cohort.layers.items()
    }
    layers["expression"].values.iloc[285:] *= 50
    layers["mutations"].values.iloc[285:] = 1
    altered = replace(cohort, outcome=cohort.outcome.take(order), layers=layers)
    for pair in zip(
        *(Inputs.of(c).feature_sets().values() for c in (cohort, altered)), strict=True
    ):
        first, second = (
            fit(features.then(LASSO), patients, seed=1, train=train).coefficients()
            for features, patients in zip(pair, (cohort, altered), strict=True)
        )
        pd.testing.assert_frame_equal(first, second)


def test_the_feature_sets_repeat_the_headline_models_under_both_rules(cohort, evaluation):
    baseline = Inputs.of(cohort)
    papers, splitter = baseline.with_adjuvant(cohort), Holdout(repeats=3)
    sets = FeatureSets.evaluate(cohort, baseline, papers, splitter, seed=1)
    assert len(sets.names) == 14
    for protocol in ("leak_free", "as_published"):
        for rule, prefix in {"min": "", "1se": "one_se."}.items():
            ours = sets.result("clinical + expression + mutations", protocol, rule)
            assert_allclose(ours.means, evaluation[prefix + protocol].means[:3])


def test_the_chosen_model_is_the_one_that_was_scored(cohort, evaluation):
    result = evaluation["as_published"]
    chosen = ChosenModel.nearest_the_mean(result, seed=1)
    tested = cohort.outcome.take(chosen.in_test.to_numpy())
    c_index = concordance(tested.time, tested.event, chosen.score[chosen.in_test])
    assert abs(c_index - result.mean) == pytest.approx(abs(result.means - result.mean).min())


def test_the_exported_model_scores_a_file_as_the_fit_did(cohort, scored_from_files):
    model = Inputs.of(cohort).combined.then(LASSO, MedianCutOff())
    final = fit(model, cohort, seed=1, train=np.arange(285))
    # A training patient's missing category was drawn; anyone scored later gets its expectation.
    gappy = cohort.clinical[["smoking", "site"]].isna().any(axis="columns")
    expected = final.frame(cohort)[~gappy | (np.arange(cohort.n_patients) >= 285)]
    assert expected["high_risk"].nunique() == 2
    scored = scored_from_files(final, cohort).loc[expected.index]
    assert scored["imputed"].str.contains("smoking|site").any()
    scored = scored[expected.columns]
    np.testing.assert_allclose(scored, expected, rtol=0, atol=1e-10)


def test_out_of_sample_groups_are_cut_within_their_stage(cohort, evaluation):
    members = in_stage(cohort, "III")
    by_everyone = evaluation["clinical_only"].out_of_sample()["high_risk"]
    assert by_everyone[members].mean() > 0.9
    curves = Stratified.out_of_sample(evaluation["clinical_only"], members).curves.curves
    assert len(curves["Low risk"].outcome) > members.sum() / 3


def test_the_planted_biology_is_recovered(cohort):
    harmful = np.log1p(cohort.layer("expression").values[cohort.truth["harmful_genes"]])
    high = harmful.mean(axis=1) > harmful.mean(axis=1).median()
    (tests,) = mechanisms.compare_halves(cohort.layer("counts").values, {"all": high}).values()
    assert mechanisms.enrichment(cohort, tests, seed=0).index[0] == "Module 01"
    fractions = mechanisms.immune_fractions(cohort)
    assert np.abs(fractions - cohort.truth["cell_fractions"]).mean(axis=None) < 0.03
    assert compare_fractions(fractions, high)["chance_higher"].idxmin() == "Cell type A"


def test_lm22s_names_are_recognised_and_only_depletion_counts():
    comparison = pd.DataFrame(
        {"fdr": [0.01, 0.02, 0.03], "chance_higher": [0.3, 0.7, 0.3]},
        ["NK cells resting", "NK cells activated", "Mast cells resting"],
    )
    claims = {
        c.text: c
        for c in paper_claims(
            mechanisms.depletion_metrics("cell_fractions.as_published", comparison)
        )
    }
    assert claims["Fewer mast cells at higher risk: FDR"].as_published == 0.03
    assert claims["Fewer activated NK cells at higher risk: FDR"].as_published == 1


def test_a_score_that_points_the_wrong_way_supports_no_claim():
    found = {
        "groups.as_published.stage_ia.mul_score." + k: x
        for k, x in {"p": 0.001, "hazard_ratio": 0.5}.items()
    }
    (claim,) = (c for c in paper_claims(found) if c.text == "Stage IA: p of the mul-score")
    assert not claim.rule.holds(claim.as_published)


def test_no_gain_does_not_pass_for_a_small_one():
    rules = [c.rule for c in paper_claims({}) if c.paper in ("+0.029", "+0.013", "+0.015")]
    assert [rule.holds(0) for rule in rules] == [False] * 3


def test_the_recorded_public_run_has_a_figure_for_every_claim_that_til10_allows():
    record = Path(__file__).parents[1] / "expected" / "luad" / "public" / "quick.json"
    claims = paper_claims(json.loads(record.read_text(encoding="utf-8"))["metrics"])
    assert [claim.text for claim in claims if np.isnan(claim.as_published)] == [
        f"Fewer {cells} at higher risk: FDR" for cells in mechanisms.NAMED_CELLS
    ]


def test_a_platforms_shift_does_not_change_external_c(cohort):
    ((name, other),) = cohort.validation.items()
    arrays = other.layer("expression").values
    shifted = Layer(arrays + np.random.default_rng(0).normal(0, 3, arrays.shape[1]), "log2")
    c_indices = []
    for validation in (other, replace(other, layers={"expression": shifted})):
        shared = shared_with(replace(cohort, validation={name: validation}), name)
        arms = {"model": Arm(Inputs.of(shared).combined.then(LASSO))}
        c_indices.append(evaluate(shared, arms, External(name), seed=1)["model"].mean)
    assert c_indices[0] == pytest.approx(c_indices[1])
    assert c_indices[0] > 0.5


def test_a_bare_cohort_is_put_in_days_and_says_what_it_cannot_support(cohort):
    years = Survival(cohort.outcome.time / 365.25, cohort.outcome.event, unit="years")
    expression = Layer(cohort.layer("expression").values[8:], "linear")
    bare = eligible(
        replace(cohort, outcome=years, layers={"expression": expression}, validation={}, tables={})
    )
    assert_allclose(bare.outcome.time, cohort.outcome.time[8:])
    assert bare.flow.exclusions == (("Not assayed for expression", 8),)
    assert len(unsupported(bare)) == 6
    assert len(Inputs.of(bare).feature_sets()) == 6


def test_a_cohort_that_would_be_misread_is_refused(cohort):
    for change, message in (
        ({"outcome": Binary(cohort.outcome.event)}, "needs follow-up"),
        ({"outcome": replace(cohort.outcome, unit="time units")}, "`unit`"),
        ({"layers": {"expression": cohort.layer("counts")}}, "Give FPKM or TPM"),
        ({"clinical": cohort.clinical[["adjuvant_drugs"]]}, "at least one role"),
    ):
        with pytest.raises(InputError, match=message):
            eligible(replace(cohort, **change))


@pytest.mark.public
def test_tcga_agrees_with_an_independent_analysis_in_r(public_data):
    tcga = eligible(public_cohort(public_data))
    assert np.bincount(tcga.outcome.cause).tolist() == [239, 179, 73]
    assert kaplan_meier(tcga.outcome).median.estimate == 879
    counts = Inputs.of(tcga).gene_counts(tcga)
    assert counts[["filtered", "screened"]].to_numpy().tolist() == [[7646, 94], [322, 19]]
    stage = tcga.column("stage").cat.codes.clip(lower=0).to_frame()
    assert_allclose(
        fine_gray(tcga.outcome, stage, "recurrence").iloc[0, :2], [0.130724, 0.075382], atol=1e-6
    )

    evaluation = standard_evaluation(tcga, 30)
    assert evaluation["permuted.leak_free"].at_chance
    for name, mean, sd in (
        ("as_published", 0.664, 0.034),
        ("with_adjuvant.leak_free", 0.608, 0.030),
        ("with_adjuvant.clinical_only", 0.618, 0.033),
    ):
        result = evaluation[name]
        assert abs(result.mean - mean) < 3 * np.hypot(sd / np.sqrt(30), result.mc_error)


@pytest.mark.parametrize("causes", [("Death", "Recurrence"), ("died without relapse", "relapse")])
def test_recurrence_is_found_by_its_name_and_not_its_place(causes):
    outcome = CompetingRisks.of(
        np.array([1.0, 2, 3]), np.array([0, 1, 2]), causes, name="", unit="days"
    )
    assert cause_of_interest(outcome) == causes[1]


def test_a_joint_cox_model_without_tests_keeps_its_hazard_ratios(cohort):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal(size=(cohort.n_patients, 2)), cohort.patients, ["a", "b"])
    tested, bare = (cox_models(cohort, scores, joint_tests=choice) for choice in (True, False))
    assert bare["hazard ratio"].equals(tested["hazard ratio"])
    assert bare["p"].isna().tolist() == [False, False, True, True]
