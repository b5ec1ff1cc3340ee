from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts import simulation
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.errors import InputError
from helpers.evaluation import checks
from helpers.evaluation.disguise import association_p, disguise
from helpers.evaluation.duplicates import duplicate_pairs, without_duplicates

N = 200
RNG = np.random.default_rng(0)
EVENT, TIME, NOISE = RNG.random(N) < 0.4, RNG.exponential(500, N).round() + 1, RNG.normal(size=N)
OUTCOMES = {
    "binary": Binary(EVENT),
    "survival": Survival(TIME, EVENT),
    "classes": Classes(RNG.integers(3, size=N), ("a", "b", "c")),
}


def cohort_of(columns, outcome=OUTCOMES["binary"], prefix="P", **rest):
    patients = simulation.patient_ids(len(outcome), prefix)
    layers = {
        name: Layer(pd.DataFrame(values, patients).add_prefix("g"), "continuous")
        for name, values in rest.pop("layers", {}).items()
    }
    return Cohort(
        name=prefix,
        kind="own",
        source="",
        outcome=outcome,
        clinical=pd.DataFrame(columns, index=patients),
        flow=PatientFlow("All", len(outcome)),
        layers=layers,
        **rest,
    )


def checked(cohort):
    columns = cohort.clinical.columns.difference(list(cohort.design.values()), sort=False)
    return checks.check_cohort(cohort, columns, list(cohort.layers))


@pytest.mark.parametrize(
    ("kind", "name", "values"),
    [
        ("binary", "x", 1.0 - EVENT),
        ("binary", "x", np.where(np.arange(N) < 4, ~EVENT, EVENT) * 1.0),
        ("binary", "x", 10 * EVENT + NOISE),
        ("binary", "x", [f"{'case' if e else 'ctrl'}_{i}" for i, e in enumerate(EVENT)]),
        ("binary", "x", np.where(EVENT & (NOISE > 0), "given", "none")),
        ("binary", "x", np.where(EVENT & (NOISE > 0), 1 + np.arange(N) % 6, 0)),
        ("binary", "x", np.where(EVENT, NOISE, np.nan)),
        ("binary", "x", np.where(EVENT, 1, np.nan)),
        ("binary", "time", NOISE - EVENT),
        ("binary", "x", np.where(~EVENT & (NOISE > -0.3), "given", "none")),
        ("binary", "PFS6", NOISE - EVENT),
        ("binary", "dead5y", NOISE),
        ("binary", "PFSmonths", NOISE),
        ("binary", "Survival since diagnosis", NOISE),
        ("survival", "age_at_event", NOISE),
        ("classes", "x", 20 * OUTCOMES["classes"].codes + NOISE),
        ("binary", "OS_MONTHS", NOISE),
        ("binary", "ageAtLastFollowUp", NOISE),
        ("survival", "x", TIME / 30.4),
        ("survival", "x", np.where(EVENT, 3000 + NOISE, TIME)),
        ("survival", "x", np.where(EVENT, TIME, np.nan)),
        ("survival", "x", np.where(EVENT, "dead", "alive")),
        ("classes", "x", [f"{'abc'[c]}{i}" for i, c in enumerate(OUTCOMES["classes"].codes)]),
        ("classes", "x", 7 - OUTCOMES["classes"].codes),
    ],
)
def test_the_outcome_in_disguise_stops_the_run_until_it_is_allowed(kind, name, values):
    cohort = cohort_of({"age": NOISE[::-1], name: values}, OUTCOMES[kind])
    with pytest.raises(InputError, match=f"'{name}'(?s:.*)--drop") as refusal:
        checked(cohort).require_clean()
    assert "'age'" not in str(refusal.value)
    allowed = checked(replace(cohort, allowed=(name,)))
    allowed.require_clean()
    assert allowed.subjects(checks.DISGUISE) == [name]


@pytest.mark.parametrize(
    "name",
    [
        "ER status",
        "progesterone",
        "survivin",
        "recurrence score",
        "prior relapse",
        "age_days",
        "protime",
        "5-FU",
    ],
)
def test_a_strong_honest_predictor_passes(name):
    assert disguise(pd.Series(2.5 * EVENT + NOISE, name=name), OUTCOMES["binary"]) is None


def test_a_disguise_is_found_among_thousands_of_columns_and_in_a_layer():
    values = np.random.default_rng(1).normal(size=(N, 3000))
    values[:, 1234], values[:, 77] = EVENT, 20 * EVENT + NOISE
    wide = checked(cohort_of({f"g{j}": column for j, column in enumerate(values.T)}))
    assert wide.subjects(checks.DISGUISE) == ["g77", "g1234"]
    layered = checked(cohort_of({}, layers={"rna": values}))
    assert layered.subjects(checks.DISGUISE) == ["rna:g1234"]
    assert layered.subjects(checks.SEPARATING) == ["rna:g77"]


def test_constant_unused_separating_and_collinear_terms_are_named():
    grade = np.where(np.arange(N) % 2, "1", "2")
    grade[np.flatnonzero(EVENT)[:3]] = "3"
    columns = {
        "same": np.ones(N),
        "grade": pd.Categorical(grade, categories=["1", "2", "3", "4"]),
        "kg": NOISE,
        "lb": 2.2 * NOISE,
        "age": NOISE[::-1],
    }
    found = checked(cohort_of(columns, layers={"rna": np.column_stack([NOISE, np.zeros(N)])}))
    found.require_clean()
    assert found.subjects(checks.CONSTANT) == ["same", "rna:g1"]
    assert found.subjects(checks.UNUSED) == ["grade=4"]
    assert found.subjects(checks.SEPARATING) == ["grade=3"]
    assert found.subjects(checks.COLLINEAR) == ["kg, lb"]


def test_a_batch_and_gaps_that_follow_the_outcome_are_named():
    tied = NOISE + 1.5 * EVENT > 0.7
    columns = {
        "plate": pd.Categorical(tied.astype(str)),
        "centre": pd.Categorical(np.arange(N) % 3),
        "ca125": np.where(tied, np.nan, NOISE[::-1]),
        "age": np.where(np.arange(N) % 5, NOISE[::-1], np.nan),
    }
    found = checked(cohort_of(columns, design={"batch": "plate", "site": "centre"}))
    assert found.subjects(checks.BATCH) == ["plate"]
    assert found.subjects(checks.MISSING) == ["ca125"]
    confounded = cohort_of({"plate": pd.Categorical(EVENT)}, design={"batch": "plate"})
    with pytest.raises(InputError, match="'plate'"):
        checked(confounded).require_clean()


@pytest.mark.parametrize("kind", OUTCOMES)
def test_noise_is_rarely_tied_to_the_outcome(kind):
    rng = np.random.default_rng(2)
    columns = [rng.choice(list("abcd"), N) for _ in range(300)] + list(rng.normal(size=(300, N)))
    p_values = np.array([association_p(pd.Series(c), OUTCOMES[kind]) for c in columns])
    assert 0.02 < np.mean(p_values < 0.05) < 0.08  # 5%, within three standard errors
    assert not any(disguise(pd.Series(c, name="x"), OUTCOMES[kind]) for c in columns[::10])


def profiles(rng, n_patients):
    factors = rng.normal(size=(n_patients, 3))
    return simulation.correlated_features(rng, factors, 400, correlation=0.6)


def test_a_sample_measured_again_is_kept_once_within_and_across_cohorts():
    rng = np.random.default_rng(3)
    ours, theirs = profiles(rng, N), profiles(rng, N)
    ours[150] = ours[3] + 0.15 * rng.normal(size=400)
    theirs[9] = ours[20] + 0.15 * rng.normal(size=400)
    other = cohort_of({}, prefix="V", layers={"rna": 5 + 2 * theirs})
    cohort = cohort_of({}, layers={"rna": ours}, validation={"later": other})
    assert set(duplicate_pairs(cohort)) == {("P-0151", "P-0004"), ("V-0010", "P-0021")}
    once = without_duplicates(cohort)
    assert "P-0151" not in once.layer("rna").values.index
    assert once.n_patients == once.validation["later"].n_patients == N - 1
    assert checked(once).subjects(checks.DUPLICATES) == ["P", "V"]


@pytest.mark.parametrize("n_quiet", [2, 30])
def test_quiet_genomes_and_shared_amplicons_are_no_duplicates(n_quiet):
    rng = np.random.default_rng(5)
    calls = rng.integers(-2, 3, size=(N, 300)).astype(float)
    calls[:n_quiet] = 0
    amplified = {f"gene{k}": 1.0 * (np.arange(N) >= N - 5 - k) for k in range(6)}
    assert not list(duplicate_pairs(cohort_of(amplified, layers={"copies": calls})))


def test_equal_rows_are_duplicates_only_beyond_coincidence():
    rng = np.random.default_rng(4)
    coarse = {name: rng.integers(2, size=N) * 1.0 for name in "abcdefgh"}
    assert not list(duplicate_pairs(cohort_of(coarse)))
    fine = pd.DataFrame(rng.normal(size=(N, 4)).round(2), columns=list("abcd"))
    first, later = np.flatnonzero(EVENT)[:2]
    fine.iloc[later] = fine.iloc[first]
    columns = {**fine.to_dict("list"), "accession": [f"S{i}" for i in range(N)]}
    assert list(duplicate_pairs(cohort_of(columns))) == [
        (f"P-{later + 1:04d}", f"P-{first + 1:04d}")
    ]


@pytest.mark.parametrize("header", ["PERSON_NEOPLASM_CANCER_STATUS", "disease_status"])
def test_the_state_of_the_disease_is_later_if_it_is_tied_to_the_outcome(header):
    tied, free = (pd.Series(NOISE + shift * EVENT > 0.7, name=header) for shift in (1.5, 0))
    assert "known only later" in disguise(tied, OUTCOMES["survival"])
    assert disguise(free, OUTCOMES["survival"]) is None
