"""Three simulated case series, with the paper's sizes and its nine markers informative.

The paper's tables of subtypes and staining rates are not in the text that we worked from, so
every number here is assumed unless its comment gives a source.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Classes
from helpers.cohorts.simulation import correlated_features, patient_ids
from helpers.studies.ihc import paper
from helpers.studies.ihc.paper import MARKERS, SUBTYPES

#: Diagnoses outside the five, and the subtype that each is made to stain like.
STAINS_LIKE = {"serous borderline": paper.LOW_GRADE, "undifferentiated": paper.HIGH_GRADE}
DIAGNOSES = (*SUBTYPES, *STAINS_LIKE)

#: The share positive in fresh tissue, in the order of SUBTYPES; for TP53, the share abnormal.
#: TP53's first three are the OTTA consortium's (PMC10073933), PGR's first is the paper's tumour
#: bank, and its third is from Rambau et al. (Int J Mol Sci 2017;18:515).
POSITIVE = {
    "CDKN2A": (0.62, 0.12, 0.08, 0.08, 0.03),
    "DKK1": (0.10, 0.10, 0.50, 0.25, 0.10),
    "HNF1B": (0.08, 0.92, 0.35, 0.65, 0.05),
    "MDM2": (0.10, 0.35, 0.30, 0.15, 0.70),
    "PGR": (0.191, 0.04, 0.867, 0.05, 0.55),
    "TFF3": (0.05, 0.04, 0.45, 0.85, 0.10),
    "TP53": (0.934, 0.115, 0.119, 0.50, 0.03),
    "VIM": (0.25, 0.35, 0.75, 0.05, 0.20),
    "WT1": (0.92, 0.02, 0.08, 0.02, 0.95),
} | {
    marker: (rate,) * len(SUBTYPES)
    for marker, rate in zip(paper.OTHER_MARKERS, np.linspace(0.2, 0.8, 13), strict=True)
}
#: The share of abnormal TP53 that is complete absence.
TP53_ABSENT = 0.3
#: The yearly rate at which a positive stain fades to negative in a stored block.
FADING = dict.fromkeys(MARKERS, 0.004) | {"HNF1B": 0.025, "TP53": 0.0}
#: The share of stains that one of the two readers scores too low.
MISREAD = 0.03
MEAN_AGE = (62, 55, 56, 52, 52)
ADVANCED_STAGE = (0.75, 0.25, 0.15, 0.12, 0.65)


@dataclass(frozen=True)
class Series:
    name: str
    #: Cases that are analysed, in the order of SUBTYPES, then those outside the five.
    counts: tuple[int, ...]
    n_disputed: int
    n_incomplete: int
    specimen_ages: tuple[int, int]


# From the paper: the totals, the low-grade serous counts, the validation set's mucinous count,
# the cases outside the five, and the sums of each exclusion (98 and 138).
SERIES = (
    Series("archival", (137, 82, 72, 18, 5, 0, 9), 77, 109, (9, 25)),
    Series("tumour bank", (178, 24, 25, 8, 7, 10, 0), 21, 29, (1, 8)),
    Series("validation", (57, 10, 9, 3, 2, 0, 0), 0, 0, (0, 3)),
)


def simulate(parameters: paper.Parameters) -> Cohort:
    """The archival series before any exclusion, with the other two as its validation cohorts."""
    streams = np.random.default_rng(parameters.seed).spawn(len(SERIES))
    archival, *others = map(simulate_series, SERIES, streams)
    return replace(
        archival,
        validation={other.name: other for other in others},
        truth={"markers": paper.COSP_MARKERS, "fades_fastest": max(FADING, key=FADING.__getitem__)},
    )


def simulate_series(series: Series, rng: np.random.Generator) -> Cohort:
    n_lost, five = series.n_disputed + series.n_incomplete, np.array(series.counts[:5])
    lost = rng.choice(len(five), n_lost, p=five / five.sum())
    codes = np.append(lost, np.repeat(range(len(DIAGNOSES)), series.counts))
    place = rng.permutation(len(codes))
    codes, disputed = codes[place], place < series.n_disputed
    incomplete = (place < n_lost) & ~disputed
    subtypes = np.array([SUBTYPES.index(STAINS_LIKE.get(d, d)) for d in DIAGNOSES])[codes]
    second = np.where(disputed, (codes + rng.integers(1, 5, len(codes))) % 5, codes)

    patients = patient_ids(len(codes), f"SIM-{series.name[0].upper()}")
    advanced = rng.random(len(codes)) < np.take(ADVANCED_STAGE, subtypes)
    clinical = pd.DataFrame(
        {
            "age": rng.normal(np.take(MEAN_AGE, subtypes), 11).clip(20, 92).round(),
            "stage": pd.Categorical.from_codes(advanced.astype(int), ["I-II", "III-IV"]),
            "specimen_age": rng.integers(*series.specimen_ages, len(codes), endpoint=True),
            "second_diagnosis": np.take(DIAGNOSES, second),
        },
        patients,
    )
    percent = _percent_stained(rng, subtypes, clinical["specimen_age"].to_numpy())
    percent[incomplete, rng.integers(len(MARKERS), size=incomplete.sum())] = np.nan
    misreader = np.where(
        rng.random(percent.shape) < MISREAD, rng.integers(2, size=percent.shape), -1
    )
    readings = {
        name: pd.DataFrame(np.where(misreader == reader, percent // 4, percent), patients, MARKERS)
        for reader, name in enumerate((paper.STAINS, paper.SECOND_READING))
    }
    return Cohort(
        name=series.name,
        kind="simulated",
        source="Simulated ovarian carcinomas, in series of the paper's sizes. Nine of the 22 "
        "markers differ between subtypes, at rates that are mostly assumed.",
        outcome=Classes(codes, DIAGNOSES, "subtype"),
        clinical=clinical,
        flow=PatientFlow(f"Simulated {series.name} cases", len(codes)),
        layers={name: Layer(values, "percent") for name, values in readings.items()},
    )


def _percent_stained(
    rng: np.random.Generator, subtypes: np.ndarray, specimen_ages: np.ndarray
) -> np.ndarray:
    """Cases × markers. Shared factors make markers go together within a subtype."""
    n_cases = len(subtypes)
    latent = correlated_features(
        rng, rng.standard_normal((n_cases, 4)), len(MARKERS), correlation=0.2
    )
    percent = np.empty(latent.shape)
    for j, marker in enumerate(MARKERS):
        survives = rng.random(n_cases) < np.exp(-FADING[marker] * specimen_ages)
        positive = (ndtr(latent[:, j]) < np.take(POSITIVE[marker], subtypes)) & survives
        low, high = rng.choice([0, 0, 0, 1], n_cases), 5 * rng.integers(1, 21, n_cases)
        if marker == "CDKN2A":
            low, high = 5 * rng.integers(0, 16, n_cases), 5 * rng.integers(16, 21, n_cases)
        elif marker == "TP53":
            low, high = 5 * rng.integers(1, 11, n_cases), 5 * rng.integers(11, 21, n_cases)
            high[rng.random(n_cases) < TP53_ABSENT] = 0
        percent[:, j] = np.where(positive, high, low)
    return percent
