from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Survival
from helpers.models.fitting import fit
from helpers.models.recipe import clinical, join, layer
from helpers.models.steps import TakeLog
from helpers.studies.luad.recipes import Inputs
from helpers.studies.luad.steps import ExpressionFilter, Interactions, MutationFilter
from helpers.studies.luad.variables import as_stage, in_stage


def cohort_of(n, expression=None, mutations=None, **columns):
    ids = pd.Index([f"p{i}" for i in range(n)])
    layers = {"expression": (expression, "linear"), "mutations": (mutations, "binary")}
    return Cohort(
        name="test",
        kind="own",
        source="",
        outcome=Survival(np.arange(1.0, n + 1), np.ones(n, dtype=bool)),
        clinical=pd.DataFrame(columns, ids),
        flow=PatientFlow("", n),
        layers={
            name: Layer(pd.DataFrame(values, ids, dtype=float), scale)
            for name, (values, scale) in layers.items()
            if values
        },
    )


def first(count, n, value=1.0):
    return value * (np.arange(n) < count)


def kept(recipe, cohort, train=None):
    return [
        name.partition(":")[2] for name in fit(recipe, cohort, seed=0, train=train).output.names
    ]


@pytest.mark.parametrize("copies", [1, 2])
def test_filters_have_the_papers_limits_in_proportion_to_the_patients(copies):
    genes = {
        "passes": first(200, 491, 2.51),
        "too scarce": first(200, 491, 2.49),
        "too seldom detected": first(199, 491, 50),
        "too even": 10 + first(200, 491),
    }
    mutated = {"in 30": first(30, 491), "in 29": first(29, 491)}
    tiled = ({name: np.tile(x, copies) for name, x in each.items()} for each in (genes, mutated))
    cohort = cohort_of(491 * copies, *tiled)
    assert kept(layer("expression").then(TakeLog(), ExpressionFilter()), cohort) == ["passes"]
    assert kept(layer("mutations").then(MutationFilter()), cohort) == ["in 30"]


def test_genes_dropped_beforehand_would_not_have_passed_on_a_training_set():
    rng = np.random.default_rng(0)
    genes = {f"g{i}": rng.lognormal(rng.normal(-1, 1), 1.5, 100) for i in range(300)}
    mutated = {f"m{i}": rng.random(100) < 0.04 for i in range(300)}
    cohort = cohort_of(100, genes, mutated, age=rng.normal(size=100))
    whole = {
        "expression": layer("expression").then(TakeLog(), ExpressionFilter()),
        "mutations": layer("mutations").then(MutationFilter()),
    }
    for name, recipe in Inputs.of(cohort).filtered.items():
        assert len(next(recipe.parts()).step.columns) < 280
        for _ in range(10):
            train = np.sort(rng.choice(100, 50, replace=False))
            assert kept(recipe, cohort, train) == kept(whole[name], cohort, train)


@pytest.fixture
def three_types():
    genes = {"a": np.arange(1, 41), "b": np.random.default_rng(0).random(40)}
    cohort = cohort_of(40, genes, {"m": first(4, 40)}, early=first(2, 40), late=1 - first(3, 40))
    return cohort, join(clinical("early", "late"), layer("expression"), layer("mutations"))


def products(cohort, recipe):
    frame = fit(recipe, cohort, seed=0).frame(cohort)
    return frame.rename(
        columns=lambda name: name.replace("expression:", "").replace("mutations:", "")
    )


def test_interactions_join_types_and_drop_the_unbalanced(three_types):
    cohort, features = three_types
    table = products(cohort, features.then(Interactions()))
    # "late × m" is non-zero in one patient of 40; "early × m" in two, which is just enough.
    assert set(table.columns[5:]) == {
        *("early × a", "early × b", "late × a", "late × b", "a × m", "b × m", "early × m"),
        *("early × a × m", "early × b × m"),
    }
    assert_allclose(table["early × a × m"], [1, 2, *[0] * 38])


def test_interactions_within_types_are_pairs(three_types):
    cohort, features = three_types
    between = products(cohort, features.then(Interactions())).columns
    within = products(cohort, features.then(Interactions(within_types=True))).columns
    assert set(within) ^ set(between) == {"a × b", "early × a × m", "early × b × m"}


def test_only_the_strongest_of_too_many_genes_are_multiplied(three_types):
    cohort, _ = three_types
    noisy = cohort.outcome.time + np.random.default_rng(1).uniform(0, 20, 40)
    cohort = replace(cohort, outcome=replace(cohort.outcome, time=noisy))
    features = join(clinical("late"), layer("expression")).then(Interactions(most_factors=1))
    assert list(products(cohort, features)) == ["late", "a", "b", "late × a"]


def test_stages_are_read_however_they_are_written():
    labels = pd.Series(["Stage IIIA", "iiib", "3", "2B", "IA2", "IV", "unknown", None])
    assert as_stage(labels).fillna("").tolist() == [
        "IIIA",
        "IIIB",
        "III",
        "IIB",
        "IA",
        "IV",
        "",
        "",
    ]
    cohort = cohort_of(8, stage=labels.to_numpy())
    assert in_stage(cohort, "III").tolist() == [True] * 3 + [False] * 5
    assert in_stage(cohort, "IIIA").sum() == in_stage(cohort, "I").sum() == 1
