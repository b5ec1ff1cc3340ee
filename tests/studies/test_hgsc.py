from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.cohort_file import read_cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcome_columns import in_terms_of
from helpers.cohorts.outcomes import Binary, Survival
from helpers.cohorts.simulation import patient_ids
from helpers.cohorts.write_out import write_cohort
from helpers.errors import InputError
from helpers.evaluation.evaluator import evaluate, refit
from helpers.evaluation.protocols import Arm, protocols
from helpers.evaluation.splits import External, KFold
from helpers.models.fitting import fit
from helpers.models.steps import AnovaScreen, FixedCutOff
from helpers.studies.claims import REPRODUCED
from helpers.studies.hgsc import STUDY, findings, selection
from helpers.studies.hgsc.claims import printed_claims
from helpers.studies.hgsc.grid import noise_cohort, noise_summary
from helpers.studies.hgsc.method import Method, baseline_columns, headline_name, with_presence
from helpers.studies.hgsc.peer import beside_glmnet
from helpers.studies.hgsc.response import non_response, with_response
from helpers.studies.hgsc.validation import (
    BY_GENOTYPES,
    HELD_OUT_SITES,
    UNADJUSTED,
    ancestry_covariates,
    validate,
    validation_designs,
)

METHOD = Method()
HEADLINE = "Clinical + mRNA"
OTHER = "Simulated validation cohort"


def simulate(seed=1):
    return STUDY.simulate(STUDY.parameters(seed=seed))


def with_layers(cohort, *names):
    return replace(cohort, layers={name: cohort.layer(name) for name in names})


def with_validation(cohort, **changes):
    return replace(cohort, validation={OTHER: replace(cohort.validation[OTHER], **changes)})


def validated(cohort):
    return validate(METHOD, cohort, OTHER, KFold(repeats=1), most_types=2, seed=1)


@pytest.fixture(scope="module")
def cohort():
    return simulate()


def followed(rows, unit="months"):
    time, event, last_dose = np.array(rows, dtype=float).T
    return Cohort(
        name="ours",
        kind="own",
        source="",
        outcome=Survival(time, event == 1, unit=unit),
        clinical=pd.DataFrame({"platinum_end": last_dose}, patient_ids(len(rows))),
        flow=PatientFlow("All", len(rows)),
    )


def test_response_is_derived_from_times():
    rows = [
        (30, 1, 5),  # late progression
        (10.9, 1, 5),  # just too soon
        (3, 1, 4),  # on treatment
        (10.2, 1, 4.2),  # six months to the day, though 10.2 - 4.2 < 6 in floating point
        (12, 0, 5),  # still free
        (8, 0, 5),  # too early to tell
        (20, 1, np.nan),
    ]
    labelled = with_response(followed(rows))
    assert labelled.outcome.event.tolist() == [False, True, True, False, False]
    assert [count for _, count in labelled.flow.exclusions] == [1, 1]


def test_six_months_follows_the_time_unit():
    labelled = with_response(followed([(282, 1, 100), (283, 1, 100)], "days"))
    assert labelled.outcome.event.tolist() == [True, False]
    with pytest.raises(InputError, match="'time units'"):
        with_response(followed([(282, 1, 100)], "time units"))


def test_times_without_the_last_dose_are_refused():
    cohort = followed([(12, 1, 5)])
    with pytest.raises(InputError, match="platinum_end"):
        with_response(replace(cohort, clinical=cohort.clinical[[]]))


def test_simulated_cohorts_have_the_papers_sizes(cohort):
    other = cohort.validation[OTHER]
    assert (cohort.n_patients, cohort.outcome.n_events) == (88, 38)
    assert (other.n_patients, other.outcome.n_events) == (338, 149)
    assert len(METHOD.models(cohort)) == 129


def test_only_baseline_columns_are_predictors(cohort):
    assert len(baseline_columns(cohort)) == 45
    later = set(cohort.clinical) - set(baseline_columns(cohort))
    assert later == {"cycles", "platinum_end", "survival_months", "died"}


def test_counts_of_variants_become_present_or_absent(cohort):
    counts = pd.DataFrame({"TP53": [0, 3, np.nan]}, cohort.patients[:3])
    variants = with_presence(replace(cohort, layers={"variants": Layer(counts, "counts")})).layers
    np.testing.assert_array_equal(variants["variants"].values["TP53"], [0, 1, np.nan])


def test_the_headline_falls_back_in_a_fixed_order(cohort):
    assert headline_name(METHOD.models(cohort)) == HEADLINE
    assert (
        headline_name(METHOD.models(with_layers(cohort, "fusions", "mirna"))) == "Clinical + miRNA"
    )
    assert headline_name(METHOD.models(with_layers(cohort))) == "Clinical"
    with pytest.raises(InputError, match="clinical role"):
        headline_name(METHOD.models(replace(with_layers(cohort), clinical=cohort.clinical[[]])))


def test_a_model_needs_patients_who_have_all_its_types(cohort):
    first, second = cohort.patients[:50], cohort.patients[46:]
    layers = {"mrna": cohort.layer("mrna").of(first), "mirna": cohort.layer("mirna").of(second)}
    patchy = replace(cohort, layers=layers)
    models = METHOD.models(patchy)
    assert list(models) == ["Clinical", "mRNA", "miRNA", HEADLINE, "Clinical + miRNA"]
    arms = {name: Arm.as_published(model) for name, model in models.items()}
    evaluation = evaluate(patchy, arms, KFold(repeats=1), seed=1)
    assert [len(result.patients) for result in evaluation.values()] == [88, 50, 42, 50, 42]
    assert "left out: Exon, lncRNA" in findings.types_found(patchy)


def test_a_layer_is_screened_once_for_each_training_set(cohort, monkeypatch):
    calls, screen = [], AnovaScreen.fit
    monkeypatch.setattr(AnovaScreen, "fit", lambda *args: calls.append(1) or screen(*args))
    few = with_layers(cohort, "mirna", "fusions")
    arms = {name: Arm(model) for name, model in METHOD.models(few).items()}
    evaluate(few, arms, KFold(folds=3, repeats=1), seed=1)
    assert (len(arms), len(calls)) == (7, 2 * 3)


def test_held_out_patients_never_change_the_leak_free_model(cohort):
    model, train = METHOD.models(cohort)[HEADLINE], np.arange(70)
    counts, event = cohort.layer("mrna").values.copy(), cohort.outcome.event.copy()
    counts.iloc[70:] = counts.iloc[70:, ::-1].to_numpy()
    event[70:] = ~event[70:]
    altered = replace(cohort, outcome=non_response(event), layers={"mrna": Layer(counts, "counts")})

    def weights(patients, leaks):
        return fit(model, patients, seed=1, train=train, leaks=leaks).coefficients()

    assert weights(cohort, ()).equals(weights(altered, ()))
    assert not weights(cohort, model.leaks).equals(weights(altered, model.leaks))


def test_shuffled_outcomes_are_at_chance_only_leak_free(cohort):
    arms = protocols(METHOD.models(cohort)[HEADLINE], None, shuffles=12)
    evaluation = evaluate(cohort, arms, KFold(folds=5, repeats=1), seed=1)
    assert evaluation["permuted.leak_free"].at_chance
    assert evaluation["permuted.as_published"].mean > 0.75


def test_the_planted_signal_is_recovered_over_cohorts():
    aucs, enrichment = [], []
    for seed in range(1, 7):
        cohort = simulate(seed)
        arm = Arm(METHOD.models(cohort)["mRNA"])
        result = evaluate(cohort, {"mrna": arm}, External(OTHER), seed=seed)["mrna"]
        found = selection.recovery(result.term_shares(), cohort)
        aucs.append(result.mean)
        enrichment.append(found["planted.share_of_chosen"] / found["planted.share_of_all"])
    assert np.mean(aucs) - 3 * np.std(aucs, ddof=1) / np.sqrt(len(aucs)) > 0.5
    assert min(enrichment) > 2


def test_pure_noise_looks_excellent_as_published_unless_the_model_is_empty():
    noise = noise_cohort(1)
    arm = Arm.as_published(METHOD.models(noise)["mRNA"]).shuffled(12)
    found = noise_summary(evaluate(noise, {"noise": arm}, KFold(repeats=1), seed=1)["noise"])
    empty, rest = found["noise.empty_share"], found["noise.as_published.auc_if_not_empty"]
    assert 0 < empty < 1
    assert rest > 0.8
    assert found["noise.as_published.auc"] == pytest.approx(empty / 2 + (1 - empty) * rest)


def test_the_funnel_narrows(cohort):
    selected = selection.select_on_everyone(METHOD.selections(cohort), cohort, seed=1)
    row = selection.funnel(selected, cohort, repeats=1, seed=1).loc["mRNA"]
    assert row["variables"] > row["pass in any resample"] > row["pass the screen"]
    assert row["pass the screen"] > max(row["pass in every resample"], row["after lasso"])


def test_validation_outcomes_move_only_the_published_threshold(cohort):
    few = with_layers(cohort, "mrna", "genotypes")
    flipped = non_response(~few.validation[OTHER].outcome.event)
    ours, theirs = validated(few), validated(with_validation(few, outcome=flipped))
    assert list(ours.external) == [UNADJUSTED, "components", BY_GENOTYPES]
    for adjustment, evaluation in ours.external.items():
        for name, result in evaluation.items():
            assert result.mean == pytest.approx(1 - theirs.external[adjustment][name].mean)
    for key, calls in ours.thresholds().items():
        same = calls.n_ruled_out == theirs.thresholds()[key].n_ruled_out
        assert same == (key != "as_published")
    assert ours.thresholds()["as_published"].fractions()["sensitivity"] == (135, 149)
    assert len(ours.table) == 9


def test_the_genotype_lasso_finds_what_tells_the_cohorts_apart(cohort):
    other = cohort.validation[OTHER]
    dosages = other.layer("genotypes").values.assign(SNP00007=2.0)
    marked = with_validation(cohort, layers={"genotypes": Layer(dosages, "dosage")})
    markers = ancestry_covariates(marked.pooled_with(OTHER))[BY_GENOTYPES]
    fitted, _ = refit(marked, Arm.as_published(markers), External(OTHER), seed=1)
    assert "genotypes:SNP00007" in fitted.output.names


def test_cohorts_with_nothing_in_common_are_not_validated(cohort):
    clinical = cohort.validation[OTHER].clinical[["age"]].assign(age=np.nan)
    assert validated(with_validation(cohort, layers={}, clinical=clinical)) is None


def test_the_smallest_sites_are_held_out_whole(cohort):
    sites = np.repeat(["large", "middle", "small", "tiny"], [40, 25, 15, 8])
    sited = replace(cohort, clinical=cohort.clinical.assign(at=sites), design={"site": "at"})
    development = validation_designs(sited)[HELD_OUT_SITES]
    assert set(development.column("at")) == {"large"}
    assert development.validation[HELD_OUT_SITES].n_patients == 48


def test_the_exported_model_scores_a_file_of_raw_counts_as_the_fit_did(cohort, scored_from_files):
    final = fit(METHOD.models(cohort)[HEADLINE].then(FixedCutOff(0.2)), cohort, seed=1)
    expected = final.frame(cohort)
    assert expected["high_risk"].nunique() == 2
    scored = scored_from_files(final, cohort)[expected.columns]
    np.testing.assert_allclose(scored, expected, rtol=0, atol=1e-10)


def test_the_final_lasso_agrees_with_python_glmnet(cohort):
    pytest.importorskip("glmnet")
    both = beside_glmnet(fit(METHOD.models(cohort)[HEADLINE], cohort, seed=1), cohort)
    np.testing.assert_allclose(both["ours"], both["glmnet"], atol=1e-3)


def test_a_cohort_file_gives_the_same_model(cohort, tmp_path):
    few = replace(with_layers(cohort, "mirna"), validation={})
    read = with_response(read_cohort(write_cohort(few, tmp_path, STUDY.roles), STUDY.roles))
    ours, theirs = (fit(METHOD.models(c)["Clinical + miRNA"], c, seed=1) for c in (few, read))
    np.testing.assert_allclose(ours.output.values, theirs.output.values)


def test_the_papers_table_one_is_recomputed(cohort):
    claims = {claim.text.partition(":")[0]: claim for claim in printed_claims()}
    by_glm = {"stage": 0.0686, "optimal surgery": 0.0399, "neoadjuvant": 0.0087, "cycles": 0.0243}
    by_glm |= {"chest": 0.9914, "surgical complexity": 0.9905}  # each has a separated level
    for name, p in by_glm.items():
        claim = claims[f"Table 1, {name}"]
        assert claim.as_published == pytest.approx(p, abs=5e-5)
        assert (claim.verdict(cohort) == REPRODUCED) == (name != "cycles")


@pytest.mark.public
def test_the_public_cohorts(public_data):
    cohort = STUDY.public(STUDY.parameters(data=public_data))
    assert (cohort.n_patients, cohort.outcome.n_events) == (287, 90)
    assayed = [len(cohort.layer(name).values) for name in ("mrna", "mirna", "copy_number")]
    assert assayed == [225, 278, 283]
    icgc = cohort.validation["ICGC OV-AU"]
    assert (icgc.n_patients, icgc.outcome.n_events) == (80, 49)
    assert cohort.pooled_with("ICGC OV-AU").layer("mirna").values.shape[1] == 340


@pytest.mark.public
def test_the_public_cohort_goes_on_without_its_layers(public_data, tmp_path):
    (tmp_path / "ovarian/tcga").mkdir(parents=True)
    for name in ("clinical_nature2011_tableS1.2.tsv", "clinical_cdr.tsv"):
        (tmp_path / "ovarian/tcga" / name).symlink_to(public_data / "ovarian/tcga" / name)
    cohort = STUDY.public(STUDY.parameters(data=tmp_path))
    assert list(METHOD.models(cohort)) == ["Clinical"]
    assert "tcga/mirna_agilent.tsv.gz" in cohort.notes[0]


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [("responded", "yes", "no"), ("Response", "1", "0"), ("y", "Responder", "Non-responder")],
)
def test_response_is_not_taken_for_non_response(cohort, name, wrong, right):
    def labelled(name, positive):
        return replace(cohort, outcome=replace(cohort.outcome, name=name, positive=positive))

    with pytest.raises(InputError, match="reads as response"):
        with_response(labelled(name, wrong))
    with_response(labelled(name, right))
    with_response(labelled("non_response", "yes"))


def test_a_validation_cohort_may_not_turn_the_outcome_round():
    event = np.array([True, False])
    development = Binary(event, "response", "Non-responder", "Responder")
    with pytest.raises(InputError, match="'responder' as the event"):
        in_terms_of(Binary(event, "response", "responder", "non-responder"), development, "It")
    # Under another header, no may well mean what yes does in development.
    failed = Binary(event, "failed", "yes", "no")
    assert in_terms_of(Binary(event, "responded", "no", "yes"), failed, "It").positive == "yes"
