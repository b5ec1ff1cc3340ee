from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_ind

from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary
from helpers.errors import InputError
from helpers.evaluation.evaluator import evaluate, refit
from helpers.evaluation.intervals import proportion_interval
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import KFold
from helpers.models.fitting import fit
from helpers.models.freezing import freeze, measurements
from helpers.models.regression import Logistic
from helpers.models.steps import FixedCutOff
from helpers.studies.claims import claims_table
from helpers.studies.endometrial import STUDY, accuracy, claims, published, sets, steps

ALL_SETS = sets.PaperSets(sets.SETS)


@pytest.fixture(scope="module")
def cohort():
    return sets.eligible(STUDY.simulate(STUDY.parameters()))


def model(cohort, p=0.01, alteration=True):
    return steps.probes(cohort).then(
        steps.TwoSetScreen(p),
        *steps.gene_filters(cohort.layer(sets.LAYER), alteration=alteration),
        steps.BestSize(),
        steps.InFirstSet(steps.COMPONENTS),
        steps.InFirstSet(Logistic()),
        FixedCutOff(steps.CUT_OFF),
    )


def signature(cohort, **options):
    return refit(cohort, Arm(model(cohort, **options)), ALL_SETS, seed=1)[0]


def test_the_simulated_sets_have_the_papers_sizes(cohort):
    by_set = cohort.clinical.assign(positive=cohort.outcome.event).groupby("set", observed=True)
    assert by_set.size().tolist() == [110, 112, 108]
    assert by_set["positive"].sum().tolist() == [15, 15, 15]


def test_the_screen_is_a_t_test_in_each_set_and_finds_what_was_planted(cohort):
    fitted, values = signature(cohort), cohort.layer(sets.LAYER).values
    for name, ours in zip(
        sets.SETS, fitted.part(steps.TwoSetScreen).learned.details["p_values"], strict=False
    ):
        in_set, event = cohort.column("set") == name, cohort.outcome.event
        theirs = ttest_ind(values[in_set & event], values[in_set & ~event]).pvalue
        np.testing.assert_allclose(ours, theirs, rtol=1e-8)
    assert np.isin(steps.chosen_probes(fitted), cohort.truth["probes"]).mean() > 0.5


def test_the_size_with_the_best_youden_index_is_kept(cohort):
    fitted = signature(cohort, p=0.08, alteration=False)
    youden = fitted.part(steps.BestSize).learned.details["youden"]
    assert youden.index[0] == 10 < youden.index[-1]
    assert len(steps.chosen_probes(fitted)) == youden.round(10).idxmax()


def test_the_validation_set_does_not_shape_the_model(cohort):
    held = (cohort.column("set") == sets.VALIDATION).to_numpy()
    expression = cohort.layer(sets.LAYER)
    changed = replace(
        cohort,
        outcome=Binary(cohort.outcome.event ^ held),
        layers={sets.LAYER: replace(expression, values=expression.values.add(held, axis=0))},
    )
    before, after = (signature(patients, p=0.08).output.values for patients in (cohort, changed))
    np.testing.assert_array_equal(before[~held], after[~held])


def test_shuffled_outcomes_give_chance_where_pooling_flatters(cohort):
    arms = {"a": Arm(model(cohort, p=0.05, alteration=False)).shuffled(12)}
    assert evaluate(cohort, arms, KFold(folds=3, repeats=1), seed=1)["a"].at_chance
    assert evaluate(cohort, arms, ALL_SETS, seed=1)["a"].interval.low > 0.6


def test_an_empty_signature_rules_out_nobody(cohort):
    calls = accuracy.calls_by_set(cohort, signature(cohort, p=1e-12).frame(cohort))
    assert set(accuracy.accuracy_table(calls).loc["NPV"]) == {"undefined"}


def test_the_exported_model_scores_as_the_fit(cohort):
    fitted = fit(model(cohort), cohort, seed=1)
    frozen = freeze(fitted, cohort, study="endometrial", performance={})
    scores = frozen.predict(measurements(frozen, cohort))["score"]
    np.testing.assert_allclose(scores, fitted.frame(cohort)["score"], atol=1e-10, rtol=0)


def test_ineligible_patients_are_counted_and_thirds_follow_the_date(cohort):
    first = np.arange(330)
    clinical = cohort.clinical.drop(columns="set").assign(
        histology=np.where(first < 5, "Non-endometrioid", "Endometrioid adenocarcinoma"),
        nodes_examined=np.where(first < 9, 0.0, 20),
        date=-first,
    )
    kept = sets.eligible(replace(cohort, clinical=clinical))
    assert kept.flow.exclusions == (("Not endometrioid", 5), ("No nodes examined", 4))
    assert kept.column("set").tolist() == [name for name in sets.SETS[::-1] for _ in range(107)]


def test_unlogged_expression_is_refused(cohort):
    linear = Layer(2 ** cohort.layer(sets.LAYER).values, "linear")
    with pytest.raises(InputError, match="log2"):
        steps.probes(replace(cohort, layers={sets.LAYER: linear}))


def test_a_gene_is_found_under_its_former_symbol(cohort):
    assert len(published.features_by_gene(cohort)["SLC9C2"]) == 2


def test_the_positives_needed_are_the_fewest_that_suffice():
    needed = accuracy.positives_needed(0.04)
    enough, too_few = (proportion_interval(0, n, level=0.9).high for n in (needed, needed - 1))
    assert enough < 0.04 < too_few


def test_table_3_is_recomputed_on_any_cohort(cohort):
    table = claims_table(claims.table_3_claims(), cohort)
    assert table["verdict"].eq("reproduced").tolist() == [False, True, True, False] * 3
    assert "81.9% to 100.0%" in table["note"].iloc[0]
    assert "74.7% to 100.0%" in table["note"].iloc[0]


@pytest.mark.public
@pytest.mark.parametrize(
    ("assay", "n_patients", "n_passing"), [("rna", 155, 2), ("protein", 281, 0)]
)
def test_the_public_funnel(public_data, assay, n_patients, n_passing):
    cohort = sets.eligible(STUDY.public(STUDY.parameters(data=public_data, assay=assay)))
    assert cohort.n_patients == n_patients
    assert steps.funnel(signature(cohort, alteration=False)).iloc[-1] == n_passing


def test_a_cohort_without_grade_is_told_why_it_is_needed(cohort):
    with pytest.raises(InputError, match=r"cannot do without 'grade'.*compendium analyse"):
        sets.eligible(replace(cohort, clinical=cohort.clinical.drop(columns="grade")))
