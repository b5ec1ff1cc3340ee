"""A simulated cohort with the paper's set sizes and clinical margins."""

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Binary
from helpers.cohorts.simulation import (
    correlated_features,
    draw_cases,
    feature_names,
    patient_ids,
    with_missing,
)
from helpers.studies.endometrial.parameters import EndometrialParameters
from helpers.studies.endometrial.published import FORMER_SYMBOLS, PROBES
from helpers.studies.endometrial.sets import LAYER, SETS

#: The paper's Table 1, by set: patients of each grade, with deep invasion, and in stage II to IV.
MARGINS = (((39, 49, 22), 44, 37), ((41, 57, 14), 38, 26), ((43, 50, 15), 32, 25))
POSITIVES_IN_A_SET = 15
#: Assumed log odds ratios: for one SD of the planted programme, for grade 3, for deep invasion.
EFFECTS = {"programme": 1.3, "grade_3": 0.7, "deep_invasion": 1.0}
#: Assumed correlation of a planted probe with the programme.
LOADING = 0.75


def simulate(parameters: EndometrialParameters) -> Cohort:
    rng = np.random.default_rng([parameters.seed, 3])
    sets = [_one_set(rng, *margins) for margins in MARGINS]
    clinical = pd.concat(sets, keys=SETS, names=["set", None]).reset_index("set")
    n = len(clinical)
    clinical = clinical.set_axis(patient_ids(n)).assign(
        set=pd.Categorical(clinical["set"], SETS),
        date=(2006 + 6 * np.arange(n) / n).round(3),
        histology=pd.Categorical(["endometrioid"] * n),
        age=rng.normal(63, 10.5, n).clip(29, 90).round(),
        tumour_size_cm=rng.lognormal(np.log(3.5), 0.5, n).clip(0.1, 13).round(1),
    )
    clinical["tumour_size_cm"] = with_missing(rng, clinical["tumour_size_cm"], 12)
    programme, positive = clinical.pop("programme"), clinical.pop("positive")
    n_probes = parameters.by_profile(quick=5_000, paper=60_000)
    expression, planted = _array(rng, programme, clinical["set"], n_probes)
    return Cohort(
        name="Simulated endometrial cohort",
        kind="simulated",
        source=(
            "Simulated patients with the paper's set sizes and clinical margins. One planted "
            "programme raises the odds of node metastasis. Its genes are given the paper's twelve "
            "names, so finding them says nothing about the real genes."
        ),
        outcome=Binary(positive.to_numpy(), "node metastasis", "node-positive", "node-negative"),
        clinical=clinical,
        flow=PatientFlow("Simulated patients", n),
        layers={LAYER: expression},
        design={"date": "date"},
        truth={"probes": planted, "score": programme},
    )


def _one_set(
    rng: np.random.Generator, grades: tuple[int, ...], n_deep: int, n_advanced: int
) -> pd.DataFrame:
    n = sum(grades)
    programme = rng.standard_normal(n)
    grade = np.empty(n)
    grade[np.argsort(0.4 * programme + rng.standard_normal(n))] = np.repeat([1, 2, 3], grades)
    deep = draw_cases(rng, 0.3 * programme + 0.5 * grade, n_deep)
    log_odds = np.column_stack([programme, grade == 3, deep]) @ list(EFFECTS.values())
    positive = draw_cases(rng, log_odds, POSITIVES_IN_A_SET)
    advanced = draw_cases(rng, np.where(positive, np.inf, deep), n_advanced)
    return pd.DataFrame(
        {
            "stage": pd.Categorical.from_codes(np.where(advanced, 2, deep), ["IA", "IB", "II-IV"]),
            "grade": grade,
            "deep_invasion": deep.astype(float),
            "programme": programme,
            "positive": positive,
        }
    )


def _array(
    rng: np.random.Generator, programme: pd.Series, sets: pd.Series, n_probes: int
) -> tuple[Layer, list[str]]:
    """Log2 intensities in 50 modules, shifted a little in each set, and the planted probes."""
    n = len(programme)
    values = correlated_features(rng, rng.standard_normal((n, 50)), n_probes)
    genes = np.arange(n_probes) // 2
    symbols = feature_names(genes.max() + 1, "SIMG").to_numpy()[genes]
    symbols[rng.random(n_probes) < 0.2] = None
    altered = rng.beta(1.2, 30, genes.max() + 1)[genes]

    planted_genes = [FORMER_SYMBOLS.get(gene, gene) for gene in PROBES]
    planted = np.sort(rng.choice(n_probes, 2 * len(planted_genes), replace=False))
    directions = np.repeat(rng.choice([-1, 1], len(planted_genes)), 2)
    values[:, planted] *= np.sqrt(1 - LOADING**2)
    values[:, planted] += LOADING * np.outer(programme, directions)
    symbols[planted] = np.repeat(planted_genes, 2)
    altered[planted] = np.repeat(rng.uniform(0.04, 0.15, len(planted_genes)), 2)

    values += rng.normal(0, 0.15, (len(SETS), n_probes))[sets.cat.codes]
    values *= rng.uniform(0.3, 1.2, n_probes)
    values += rng.normal(8, 1.5, n_probes)
    names = feature_names(n_probes, "probe")
    features = pd.DataFrame({"symbol": symbols, "altered": altered.round(3)}, names)
    layer = Layer(pd.DataFrame(values.round(4), programme.index, names), "log2", features)
    return layer, list(names[planted])
