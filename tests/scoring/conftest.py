"""Small fitted recipes that between them use every transform."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.cohort_file import read_cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.models import transforms as t
from helpers.models.fitted import Fitted
from helpers.models.fitting import fit
from helpers.models.freezing import freeze, measurements
from helpers.models.frozen import FrozenModel
from helpers.models.recipe import Learned, Step, clinical, join, layer
from helpers.models.steps import Impute, TakeLog

N = 60
SUBTYPES = ("high-grade serous", "clear cell", "endometrioid", "mucinous", "low-grade serous")


@dataclass(frozen=True)
class Given(Step):
    transforms: tuple
    kind = "given"

    def fit(self, training):
        return Learned(self.transforms)


def given(*transforms):
    return Given(transforms)


@dataclass
class Example:
    cohort: Cohort
    fitted: Fitted
    model: FrozenModel
    patients: pd.DataFrame


def a_cohort(rng):
    ids = pd.Index([f"{i:03}" for i in range(N)], name="patient")

    def frame(values, prefix):
        return pd.DataFrame(values, ids, [f"{prefix}{j}" for j in range(values.shape[1])])

    table = pd.DataFrame(
        {
            "age": rng.uniform(40, 85, N),
            "CA125": np.where(np.arange(N) % 7 == 3, np.nan, rng.lognormal(3, 1, N)),
            "stage": pd.Categorical(rng.choice(["I", "II", "III"], N), ["I", "II", "III", "IV"]),
            "smoker": rng.random(N) < 0.4,
            "plate": rng.choice(["A", "B"], N),
            "TP53": pd.Categorical(rng.choice(["absent", "wild type", "diffuse"], N)),
        },
        ids,
    )
    return Cohort(
        name="Example cohort",
        kind="simulated",
        source="Drawn at random.",
        outcome=Binary(rng.random(N) < 0.4, "node status", "node-positive", "node-negative"),
        clinical=table.join(frame(rng.integers(0, 2, (N, 8)), "M")),
        flow=PatientFlow("Drawn", N),
        layers={
            "rna": Layer(frame(rng.poisson(rng.uniform(1, 90, 40), (N, 40)), "G"), "counts"),
            "protein": Layer(frame(rng.normal(8, 1, (N, 500)), "P"), "log2"),
            "stain": Layer(frame(rng.choice([0, 1, 30, 75, 90], (N, 3)), "S"), "percent"),
        },
    )


def sparse(rng, n, kept):
    weights = np.zeros(n)
    weights[kept] = rng.normal(0, 0.4, len(kept))
    return weights


def binary(cohort, rng):
    factors = clinical("age", "CA125", "stage", "smoker").then(
        given(
            t.Fill(np.array([np.nan, 21.5, 1, np.nan])),
            t.Encode(np.array([0, 1, 2, 2, 3]), np.array([-1, -1, 1, 2, -1])),
            t.Scale(np.array([60, 30, 0, 0, 0.0]), np.array([12, 40, 1, 1, 1.0])),
        )
    )
    genes = layer("rna").then(
        given(t.SizeFactors(np.arange(30, 36), rng.normal(3, 0.2, 6)), t.Log()),
        given(t.Select(np.array([31, 4, 9, 2]))),
    )
    crossed = t.Product(np.array([[j, -1] for j in range(9)] + [[0, 5], [7, 8]]))
    score = t.Linear.score(sparse(rng, 11, [1, 2, 3, 4, 6, 9]), -0.3)
    return cohort, join(factors, genes).then(given(crossed, score), given(t.Threshold(-1.0)))


def survival(cohort, rng):
    outcome = Survival(
        rng.integers(1, 70, N).astype(float), rng.random(N) < 0.7, "relapse", "months"
    )
    batches = t.AdjustBatch(
        ("B", "A", "C"), rng.uniform(0.9, 1.1, (3, 500)), rng.normal(0, 0.3, (3, 500))
    )
    loadings = np.column_stack([sparse(rng, 500, kept) for kept in ([3, 70], [70, 499], [5, 6])])
    proteins = join(layer("protein"), clinical("plate")).then(
        given(batches, t.Scale(np.full(500, 8.0), np.ones(500)))
    )
    components = proteins.then(given(t.Linear(loadings, np.zeros(3), ("PC1", "PC2", "PC3"))))
    recipe = join(components, proteins.then(given(t.Select(np.array([11, 3]))))).then(
        given(t.Linear.score(np.array([0.8, -0.5, 0, 0.3, 0.2])), t.Threshold(0.1))
    )
    return replace(cohort, outcome=outcome), recipe


def with_subtypes(cohort):
    return replace(cohort, outcome=Classes(np.arange(N) % 5, SUBTYPES, "subtype"))


def stains(cohort, rng):
    tiers = t.Bin(((1,), (75,), (1, 50)), (("no", "yes"), ("no", "yes"), ("0", "1", "2")))
    coded = t.Encode(np.array([0, 1, 2, 2]), np.array([1, 1, 1, 2]))
    linear = t.Linear(rng.normal(0, 2, (4, 5)), rng.normal(size=5), SUBTYPES)
    return with_subtypes(cohort), layer("stain").then(given(tiers, coded, linear))


def nine_markers(cohort, rng):
    coded = t.Encode(np.array([*range(9), 8]), np.array([-1] * 8 + [1, 2]))
    linear = t.Linear(rng.normal(0, 2, (10, 5)), rng.normal(size=5), SUBTYPES)
    markers = clinical(*(f"M{j}" for j in range(8)), "TP53")
    return with_subtypes(cohort), markers.then(given(coded, linear))


def null(cohort, rng):
    return cohort, layer("rna").then(given(t.Log(), t.Linear.score(np.zeros(40), np.log(1 / 3))))


BUILDERS = {build.__name__: build for build in (binary, survival, stains, nine_markers, null)}


@pytest.fixture(scope="session")
def examples():
    made = {}
    for name, build in BUILDERS.items():
        rng = np.random.default_rng(1)
        cohort, recipe = build(a_cohort(rng), rng)
        fitted = fit(recipe, cohort, seed=0)
        model = freeze(
            fitted,
            cohort,
            study="example",
            performance={cohort.outcome.metric: 0.5},
            evaluated_by="construction: the outcomes are noise",
        )
        made[name] = Example(cohort, fitted, model, measurements(model, cohort))
    return made


@pytest.fixture(params=BUILDERS)
def example(request, examples):
    return examples[request.param]


@pytest.fixture(name="given")
def given_fixture():
    return given


@pytest.fixture(scope="session", params=["linear", "counts"])
def from_files(request, tmp_path_factory):
    """A model of a logged layer and gathered levels, with the table that it was read from."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("files")
    table = pd.DataFrame(np.log2(rng.integers(1, 900, (N, 3)) + 1).round(4)).add_prefix("G")
    table = table.assign(grade=rng.integers(1, 4, N), stage=rng.choice(["I", "II", "III"], N))
    table = table.assign(y=np.arange(N) % 2).set_axis(pd.Index(map(str, range(N)), name="id"))
    table.to_csv(folder / "t.csv")
    layer_keys = f"columns: [G0, G1, G2], scale: {request.param}, stored_as: log2(x+1)"
    (folder / "c.yml").write_text(
        "version: 1\nclinical: t.csv\noutcome: {type: binary, column: y}\n"
        "levels: {grade: {1: [1, 2], 2: [3]}, stage: {early: [I, II], late: [III]}}\n"
        f"layers: {{rna: {{{layer_keys}}}}}"
    )
    cohort = read_cohort(folder / "c.yml")
    inputs = join(clinical("grade", "stage").then(Impute()), layer("rna").then(TakeLog()))
    fitted = fit(inputs.then(given(t.Linear.score(np.full(5, 0.1)))), cohort, seed=1)
    return Example(cohort, fitted, freeze(fitted, cohort, study="own", performance={}), table)
