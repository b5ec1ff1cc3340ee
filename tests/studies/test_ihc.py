from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Classes
from helpers.errors import InputError
from helpers.evaluation.classes import Calls
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import protocols
from helpers.evaluation.splits import KFold
from helpers.models.fitting import fit
from helpers.models.multinomial_step import Multinomial
from helpers.models.partial_panel import PartialPanel
from helpers.models.recipe import Sees
from helpers.studies.ihc import STUDY, masking, simulated, staining, steps
from helpers.studies.ihc.cases import merged_subtypes, select_cases, with_merged
from helpers.studies.ihc.equations import Equation, agreement
from helpers.studies.ihc.paper import COSP_MARKERS, Parameters


def small(stains, diagnoses, *, scale="percent", second=None, name="small", **clinical):
    patients = pd.Index([f"{name}{i}" for i in range(len(diagnoses))])
    codes, labels = pd.factorize(np.array(list(diagnoses), dtype=object), sort=True)
    readings = {"ihc": stains} | ({"ihc_second_reader": second} if second else {})
    return Cohort(
        name=name,
        kind="own",
        source="",
        outcome=Classes(codes, tuple(labels)),
        clinical=pd.DataFrame(clinical, patients),
        flow=PatientFlow("Cases", len(patients)),
        layers={
            k: Layer(pd.DataFrame(v, patients, dtype=float), scale) for k, v in readings.items()
        },
    )


def scores(cohort):
    table = staining.scores_of(steps.scored_stains(cohort), cohort)
    return {marker: score.cat.codes.tolist() for marker, score in table.items()}


def recipe(cohort, auc_bar=0.95):
    return steps.scored_stains(cohort).then(
        steps.Eliminate(auc_bar, sees=Sees.DEVELOPMENT), Multinomial(sees=Sees.DEVELOPMENT)
    )


def simulated_cases(seed=1):
    parameters = Parameters(seed=seed)
    return select_cases(STUDY.simulate(parameters), parameters)


def equation_of(cohort, auc_bar=0.95):
    return Equation(fit(recipe(cohort, auc_bar), cohort, seed=1), cohort)


@pytest.fixture(scope="module")
def cases():
    return simulated_cases()


@pytest.mark.parametrize(("p53", "p16"), [("TP53", "CDKN2A"), ("p53 (%)", "P16_percent")])
def test_scores_at_the_cut_offs(p53, p16):
    percent = [0, 1, 2, 50, 51, 75, 76]
    assert scores(small(dict.fromkeys(["TP53BP1", p53, p16], percent), "aaabbbb")) == {
        "TP53BP1": [0, 0, 1, 1, 1, 1, 1],
        p53: [0, 1, 1, 1, 2, 2, 2],
        p16: [0, 0, 0, 0, 0, 0, 1],
    }


def test_scores_that_are_given_stay_as_they_are():
    given = {"TP53": [2, 0, 1], "CDKN2A": [0, 1, 1]}
    assert scores(small(given, "abb", scale="dosage")) == given


def test_the_higher_reading_counts_and_exclusions_are_counted_in_order():
    cohort = small(
        {"WT1": [0, 90, np.nan, np.nan, np.nan, 10, 40]},
        ["a", "b", "b", "a", "a", "Mixed carcinoma", "b"],
        second={"WT1": [30, 0, 5, np.nan, np.nan, 0, 40]},
        second_diagnosis=[" A", "b", None, "b", "a", "a", "a"],
    )
    cases = select_cases(cohort, Parameters())
    assert cases.development.layer("ihc").values["WT1"].tolist() == [30, 90, 5]
    assert cases.flows()["small"].tolist() == [7, 1, 2, 1, 3]
    assert cases.outside.tolist() == ["Mixed carcinoma"]


@pytest.mark.parametrize(("second", "n_left"), [([1, 1, np.nan], 2), ([np.nan] * 3, 3)])
def test_numbered_or_absent_second_diagnoses(second, n_left):
    cohort = small({"WT1": [0, 90, 9]}, "122", second_diagnosis=second)
    assert select_cases(cohort, Parameters()).development.n_patients == n_left


def test_another_series_takes_the_development_cohort_s_classes():
    other = small({"WT1": [0, 90, 50]}, ["C", "B", "rare"], name="other")
    cohort = replace(small({"WT1": [0, 90, 9]}, "abc"), validation={"other": other})
    outcome = select_cases(cohort, Parameters()).series["other"].outcome
    assert (outcome.labels, outcome.codes.tolist()) == (("a", "b", "c"), [2, 1])


PLAIN = small({"WT1": [0, 90, 20]}, "abb")
ONE_TYPE = small({"WT1": [0, 90]}, "bb", name="bank")


def test_an_equation_is_apparent_in_its_own_series_whatever_that_is_named():
    bank = small({"WT1": [0, 90, 0, 80]}, "abab", name="Vancouver")
    cases = select_cases(replace(PLAIN, validation={"tumour bank": bank}), Parameters())
    fitted = {"bank": equation_of(cases.series["tumour bank"])}
    calls = {("bank", name): fitted["bank"].calls(series) for name, series in cases.series.items()}
    table = agreement(fitted, calls).loc["bank"]
    assert table["estimate"].to_dict() == {"small": "external", "tumour bank": "apparent"}
    assert table.loc["tumour bank", "kappa"] == 1 and np.isnan(table.loc["tumour bank", "kappa SE"])


@pytest.mark.parametrize(
    ("cohort", "given", "message"),
    [
        (small({"WT1": [0, 0.9, 0.2]}, "abb"), {}, "scores or fractions"),
        (small({"WT1": [0, 90, 20]}, "aaa"), {}, "have 1 diagnoses"),
        (small({"A": [9, np.nan], "B": [np.nan, 9]}, "ab"), {}, "Incomplete stains: 2"),
        (small({"WT1": [0, 90]}, "ab", second={"WT-1": [0, 90]}), {}, "'WT-1'"),
        (small({f"M{i}": [0, 90] for i in range(101)}, "ab"), {}, "101 markers"),
        (replace(PLAIN, outcome=Binary(np.array([True, False, True]))), {}, "as classes"),
        (replace(PLAIN, validation={"again": PLAIN}), {}, "more than one cohort"),
        (small({"WT1": [9] * 6}, "aaaaab", second_diagnosis=list("xxxxxb")), {}, "all 5 'a'"),
        (replace(PLAIN, validation={"tumour bank": ONE_TYPE}), {}, "tumour bank have 1 diagnoses"),
        (PLAIN, {"markers": ["PGR"]}, "lacks 'PGR'"),
        (PLAIN, {"outside": ["z"]}, "diagnosis 'z'"),
        (PLAIN, {"second_cohort": "bank"}, "no cohort 'bank'"),
    ],
)
def test_refusals(cohort, given, message):
    with pytest.raises(InputError, match=message):
        select_cases(cohort, Parameters(**given))


def test_simulated_series_have_the_paper_s_counts(cases):
    flows = cases.flows()
    assert flows.loc["Analysed"].tolist() == [314, 242, 81]
    assert flows.loc[["Pathologists disagree", "Incomplete stains"]].sum(axis=1).tolist() == [
        98,
        138,
    ]
    assert [(s.outcome.codes == 4).sum() for s in cases.series.values()] == [5, 7, 2]


def test_the_planted_markers_are_the_last_to_go():
    equations = [equation_of(simulated_cases(seed).development) for seed in range(10)]
    planted = set(COSP_MARKERS)
    assert np.mean([len(planted & e.last_standing(9)) for e in equations]) >= 7
    assert np.mean([marker in planted for e in equations for marker in e.panel]) >= 0.9


def test_elimination_stops_just_before_the_bar(cases):
    equation = equation_of(cases.development)
    lowest, size = equation.aucs.min(axis=1), len(equation.panel)
    assert equation.meets_bar
    assert lowest.loc[size:].iloc[1] < 0.95 <= lowest.loc[:size].min()
    assert equation.last_standing(size) == set(equation.panel)
    assert equation.separates
    assert equation.empty_cells()


def test_a_panel_below_the_bar_is_kept_whole_and_still_has_a_path(cases):
    equation = equation_of(cases.development, auc_bar=1)
    assert not equation.meets_bar
    assert len(equation.panel) == len(equation.path) == 22


def test_held_out_cases_never_change_the_model(cases):
    cohort, train = cases.development, np.arange(250)
    values, codes = cohort.layer("ihc").values.copy(), cohort.outcome.codes.copy()
    values.iloc[250:], codes[250:] = 100 - values.iloc[250:], 4
    changed = replace(
        cohort,
        outcome=replace(cohort.outcome, codes=codes),
        layers={"ihc": Layer(values, "percent")},
    )
    before, after = (fit(recipe(one), one, seed=1, train=train) for one in (cohort, changed))
    pd.testing.assert_frame_equal(before.coefficients(), after.coefficients(), check_exact=True)
    first = PartialPanel.of(before, cohort.outcome, train).first_steps()
    pd.testing.assert_frame_equal(
        first, PartialPanel.of(after, changed.outcome, train).first_steps()
    )


def test_as_published_is_apparent_and_flatters_noise(cases):
    cohort = cases.development
    arms = protocols(recipe(cohort), None, shuffles=12)
    evaluation = evaluate(cohort, arms, KFold(folds=5, repeats=1), seed=1)
    assert evaluation["as_published"].mean == equation_of(cohort).calls(cohort).kappa
    assert evaluation["permuted.leak_free"].at_chance
    assert evaluation["permuted.as_published"].interval.low > 0.1
    # With nothing hidden, the masking test is the evaluation itself.
    masked = masking.masking_test(cohort, recipe(cohort), KFold(folds=5, repeats=1), seed=1)
    assert set(masked["kappa"].xs(0, level=1)) == {evaluation["leak_free"].mean}
    gaps = (masked["mean probability of the call"] - masked["accuracy"]).xs(3, level=1)
    assert abs(gaps.iloc[0]) < 0.1 < gaps.iloc[1]


def test_the_exported_equation_scores_as_the_fit_does(cases):
    equation = equation_of(cases.development)
    expected = softmax(equation.fitted.output.values, axis=1)
    np.testing.assert_allclose(
        equation.calls(cases.development).probabilities, expected, atol=1e-10
    )


def test_the_exported_model_names_a_subtype_that_it_misses():
    assert "missed" not in str(steps.model_notes(PLAIN, Calls(PLAIN.outcome, np.eye(2)[[0, 1, 1]])))
    notes = steps.model_notes(PLAIN, Calls(PLAIN.outcome, np.eye(2)[[1, 1, 1]]))
    assert notes[-1].endswith("a (0 of 1 recognised).")


def test_merging_the_serous_subtypes(cases):
    bank = cases.series["tumour bank"]
    merged = with_merged(bank, merged_subtypes(bank, None)).outcome
    assert np.bincount(merged.codes).tolist() == [185, 24, 25, 8]
    assert merged_subtypes(PLAIN, None) == ()
    with pytest.raises(InputError, match="no subtype 'serous'"):
        merged_subtypes(bank, ["serous", "mucinous"])


def test_heterogeneity_by_hand():
    first = small({"WT1": [90] * 15 + [0] * 5 + [0] * 3}, "a" * 20 + "b" * 3)
    second = small({"WT1": [90] * 5 + [0] * 15 + [0] * 3}, "a" * 20 + "b" * 3, name="other")
    (row,) = staining.heterogeneity(steps.scored_stains(first), first, second).to_dict("records")
    assert (row["subtype"], row["% in small"], row["% in other"]) == ("a", 75, 25)
    assert row["p"] == pytest.approx(0.001565402)  # four cells, each 5 from an expected 10


def test_planted_fading_shows_in_a_large_series(monkeypatch):
    large = replace(simulated.SERIES[0], counts=(3000, 3000, 1000, 500, 100, 0, 0))
    monkeypatch.setattr(simulated, "SERIES", (large,))
    parameters = Parameters(markers=("HNF1B", "TP53"))
    cohort = select_cases(STUDY.simulate(parameters), parameters).development
    ratios = staining.fading(steps.scored_stains(cohort), cohort)
    assert ratios["HNF1B"].high < 0.8
    assert ratios["TP53 over 50%"].p > 0.001


@pytest.mark.public
@pytest.mark.parametrize(
    ("stand_in", "n_markers", "n_cases"), [("pancreatobiliary", 10, 189), ("GSE6822", 21, 52)]
)
def test_public_stand_ins(public_data, stand_in, n_markers, n_cases):
    parameters = Parameters(data=public_data, stand_in=stand_in)
    cohort = select_cases(STUDY.public(parameters), parameters).development
    assert cohort.layer("ihc").values.shape == (n_cases, n_markers)
    assert not cohort.clinical.size
