"""Simulated cohorts with a known true score, for checking methods."""

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.cohorts.simulation import correlated_features, draw_times, feature_names, patient_ids
from helpers.models.multinomial_step import Multinomial
from helpers.models.recipe import Recipe, clinical, join, layer
from helpers.models.steps import AnovaScreen, CoxScreen, ElasticNet

#: What the layers carry. Wherever there is a signal, its standard deviation is 1.
SIGNALS = {
    "absent": "both layers are noise",
    "sparse": "five features of one layer",
    "modules": "three modules of correlated features in one layer",
    "dense": "every feature of one layer, with normal weights",
    "correlated": "three modules that both layers measure, one of which drives a clinical variable",
}
CLINICAL_EFFECTS = np.array([0.5, 0.3, 0.2, 0, 0, 0, 0, 0])
CLINICAL = clinical(*(f"c{i}" for i in range(len(CLINICAL_EFFECTS))))
LAYERS = ("first", "second")
N_MODULES = 40
CLASS_SHARES = (0.55, 0.25, 0.14, 0.06)


def simulate(
    rng: np.random.Generator, kind: str, signal: str, n_patients: int, n_features: int
) -> Cohort:
    """`kind` is "binary" or "survival", in which about half have the event, or "classes"."""
    factors = rng.standard_normal((2, n_patients, N_MODULES))
    variables = rng.standard_normal((n_patients, len(CLINICAL_EFFECTS)))
    if signal == "correlated":
        factors[1] = 0.8 * factors[0] + 0.6 * factors[1]
        variables[:, 0] = 0.5 * factors[0, :, 0] + 0.75**0.5 * variables[:, 0]
    layers = [correlated_features(rng, of_layer, n_features) for of_layer in factors]
    molecular = {
        "absent": np.zeros(n_patients),
        "sparse": layers[0][:, :5].sum(axis=1) / 5**0.5,
        "modules": factors[0, :, :3].sum(axis=1) / 3**0.5,
        "dense": layers[0] @ rng.standard_normal(n_features) / n_features**0.5,
        "correlated": factors[0, :, :3].sum(axis=1) / 3**0.5,
    }[signal]
    score = variables @ CLINICAL_EFFECTS + molecular
    if kind == "binary":
        outcome = Binary(score + rng.logistic(size=n_patients) > 0)
    elif kind == "classes":
        liability = 3 * score + rng.logistic(size=n_patients)
        codes = np.searchsorted(np.quantile(liability, np.cumsum(CLASS_SHARES)[:-1]), liability)
        outcome = Classes(codes, tuple("ABCD"))
    else:
        times, ends = draw_times(rng, score, 1000), rng.uniform(0, 2400, n_patients)
        outcome = Survival(np.minimum(times, ends), times < ends)
    ids, names = patient_ids(n_patients), feature_names(n_features, "F")
    return Cohort(
        name=f"Simulated: {signal}",
        kind="simulated",
        source=f"Simulated; the signal is {SIGNALS[signal]}.",
        outcome=outcome,
        clinical=pd.DataFrame(variables, ids).add_prefix("c"),
        flow=PatientFlow("Simulated", n_patients),
        layers={
            name: Layer(pd.DataFrame(values, ids, names), "continuous")
            for name, values in zip(LAYERS, layers, strict=True)
        },
        truth={"score": score},
    )


def papers_models(kind: str) -> tuple[Recipe, Recipe]:
    """Screen then fit, and the clinical fit, as in the HGSC, LUAD and IHC studies."""
    screen, fitting = {
        "binary": (AnovaScreen(0.05), ElasticNet(folds=10)),
        "survival": (CoxScreen(3e-4), ElasticNet(folds=3)),
        "classes": (AnovaScreen(0.01), Multinomial()),
    }[kind]
    screened = (layer(name).then(screen) for name in LAYERS)
    return join(CLINICAL, *screened).then(fitting), CLINICAL.then(fitting)
