"""Simulated cohorts of the paper's sizes, with a planted signal.

Non-response depends on three clinical variables and on two latent programmes. Each molecular
type has a few features that follow one programme; all others are noise, correlated in modules.
Ancestry differs between the cohorts and has no effect on response.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from helpers.cohorts import simulation as sim
from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer, Scale
from helpers.cohorts.outcomes import Survival
from helpers.studies.hgsc import design
from helpers.studies.hgsc.design import GENOTYPES, TYPES, HgscParameters
from helpers.studies.hgsc.response import with_response

#: Responders and non-responders.
DEVELOPMENT_SIZE, VALIDATION_SIZE = (50, 38), (189, 149)
#: Patients beyond those, whom the exclusions remove.
N_UNDATED, N_TOO_EARLY = 5, 9
#: The log odds of non-response for one standard deviation of each programme.
PROGRAMME_EFFECTS = np.array([1.7, 0.9])
#: For each layer: its scale, the programme that its planted features follow, and their number.
LAYERS: dict[str, tuple[Scale, int, int]] = {
    "mrna": ("counts", 0, 30),
    "mirna": ("counts", 1, 6),
    "exon": ("counts", 0, 30),
    "lncrna": ("counts", 0, 15),
    "copy_number": ("continuous", 1, 20),
    "variants": ("binary", 1, 4),
    "fusions": ("binary", 1, 2),
    "methylation": ("beta", 0, 30),
}
#: The share of a planted feature's variance that is its programme's.
PLANTED_SHARE = 0.7
#: The correlation between the two platforms' measurements of a shifted feature.
PLATFORM_AGREEMENT = 0.3
N_MODULES, N_GENOTYPES = 50, 5000
#: The `quick` profile has one feature in this many.
QUICK_DIVISOR = 25

#: The margins of the paper's Table 1.
_LEVELS = {
    "stage": {"III": 64, "IV": 19},
    "upper_abdomen": {"no": 31, "yes": 57},
    "chest": {"no": 82, "yes": 6},
    "grade": {"G2": 19, "G3": 58},
    "pelvic_nodes": {"no": 75, "yes": 13},
    "para_aortic_nodes": {"no": 80, "yes": 8},
    "complexity": {"low": 45, "intermediate": 40, "high": 3},
    "neoadjuvant": {"no": 75, "yes": 12},
    "dose_dense": {"no": 86, "yes": 2},
    "charlson": {"1-3": 15, "4-6": 56, "over 6": 7},
}
_UNKNOWN = {"charlson": 10, "stage": 5, "grade": 11, "residual": 1, "neoadjuvant": 1}
_IN_VALIDATION = ["age", "stage", "grade", "residual", "optimal", "platinum_end"]
#: The validation cohort measured one in this many of these layers' features.
_THINNED = {"methylation": 3, "fusions": 2}


def simulated_cohort(parameters: HgscParameters) -> Cohort:
    divisor = parameters.by_profile(quick=QUICK_DIVISOR, paper=1)
    validation = _cohort(parameters.seed, divisor, is_validation=True)
    development = _cohort(parameters.seed, divisor, is_validation=False)
    return with_response(replace(development, validation={validation.name: validation}))


def _cohort(seed: int, divisor: int, *, is_validation: bool) -> Cohort:
    rng = np.random.default_rng([seed, is_validation])
    n_responders, n_cases = VALIDATION_SIZE if is_validation else DEVELOPMENT_SIZE
    n_analysed = n_responders + n_cases
    n = n_analysed + N_UNDATED + N_TOO_EARLY
    patients = sim.patient_ids(n, "VAL" if is_validation else "SIM")
    programmes = rng.standard_normal((n, len(PROGRAMME_EFFECTS)))
    clinical = _clinical(rng, patients)
    log_odds = programmes @ PROGRAMME_EFFECTS + _clinical_log_odds(clinical)
    cases = np.zeros(n, dtype=bool)
    cases[:n_analysed] = sim.draw_cases(rng, log_odds[:n_analysed], n_cases)
    progression, course = _course(rng, cases, n_analysed)
    for name, count in _UNKNOWN.items():
        clinical[name] = sim.with_missing(rng, clinical[name], round(count * n / 88))
    clinical = clinical.assign(**course)

    layers, planted = {}, []
    for number, (name, (scale, programme, n_planted)) in enumerate(LAYERS.items()):
        names = sim.feature_names(max(TYPES[name].n_initial // divisor, 10 * n_planted), "F")
        planted += [f"{name}:{feature}" for feature in names[:n_planted]]
        latent = _latent(rng, programmes[:, programme], len(names), n_planted)
        # A feature's own level and spread are the same in both cohorts.
        traits = np.random.default_rng([seed, 2, number]).standard_normal((2, len(names)))
        if is_validation:
            kept = slice(None, None, _THINNED.get(name, 1))
            latent, traits, names = latent[:, kept], traits[:, kept], names[kept]
            if name in design.SHIFTED_TYPES:
                latent = _on_another_platform(rng, latent)
        values = _measure(rng, latent, traits, scale)
        layers[name] = Layer(pd.DataFrame(values, patients, names, copy=False), scale)
    layers[GENOTYPES] = _genotypes(seed, rng, patients, N_GENOTYPES // divisor, is_validation)
    truth = {"planted": tuple(planted), "log_odds": pd.Series(log_odds, patients)}

    return Cohort(
        name="Simulated validation cohort" if is_validation else "Simulated cohort",
        kind="simulated",
        source=(
            "Simulated patients with the paper's group sizes and clinical margins. Response "
            "depends on age, residual disease, neoadjuvant treatment and two planted molecular "
            "programmes. The validation cohort's methylation and lncRNA are on another platform."
        ),
        outcome=progression,
        clinical=clinical[[*_IN_VALIDATION, "survival_months", "died"]]
        if is_validation
        else clinical,
        flow=PatientFlow("Simulated patients treated with platinum", n),
        layers=layers,
        truth=truth,
    )


def _clinical(rng: np.random.Generator, patients: pd.Index) -> pd.DataFrame:
    n = len(patients)
    left = sim.draw_levels(rng, {"none": 15, "under 1 cm": 42, "more": 31}, n).codes
    columns = {
        "age": np.clip(rng.normal(59, 12, n), 25, 85).round(),
        "residual": pd.Categorical.from_codes(left.clip(max=1), ["microscopic", "macroscopic"]),
        "optimal": pd.Categorical.from_codes((left < 2).astype(int), ["no", "yes"]),
        **{name: sim.draw_levels(rng, shares, n) for name, shares in _LEVELS.items()},
    }
    others = sim.feature_names(TYPES["clinical"].n_initial - len(columns), design.BASELINE_PREFIX)
    noise = pd.DataFrame(rng.standard_normal((n, len(others))).round(2), patients, others)
    return pd.DataFrame(columns, patients)[list(design.BASELINE_ROLES)].join(noise)


def _clinical_log_odds(clinical: pd.DataFrame) -> np.ndarray:
    return (
        0.04 * clinical["age"]
        + 0.9 * (clinical["residual"] == "macroscopic")
        + 1.0 * (clinical["neoadjuvant"] == "yes")
    ).to_numpy()


def _course(
    rng: np.random.Generator, cases: np.ndarray, n_analysed: int
) -> tuple[Survival, dict[str, np.ndarray]]:
    """Progression-free survival in months, and what else follows from the response."""
    n, nobody = len(cases), np.zeros(len(cases))
    free = np.where(cases, rng.uniform(-2, 5.9, n), 6.1 + sim.draw_times(rng, nobody, 12))
    followed = rng.uniform(24, 120, n)
    followed[n_analysed + N_UNDATED :] = rng.uniform(1, 5.9, N_TOO_EARLY)
    # Progression on treatment cuts the course short.
    cycles = np.where(
        free < 0, rng.integers(3, 6, n), rng.choice([5, 6, 8], n, p=[0.05, 0.8, 0.15])
    )
    last_dose = 0.75 * cycles + 1
    alive = free.clip(min=0) + sim.draw_times(rng, 0.9 * cases, 22)
    time = (last_dose + np.minimum(free, followed)).round(2)
    survival = (last_dose + np.minimum(alive, followed)).round(2)
    last_dose[n_analysed : n_analysed + N_UNDATED] = np.nan
    course = {"cycles": cycles, "platinum_end": last_dose, "survival_months": survival}
    progression = Survival(time, free < followed, "progression-free survival", "months")
    return progression, course | {"died": (alive < followed).astype(float)}


def _latent(
    rng: np.random.Generator, programme: np.ndarray, n_features: int, n_planted: int
) -> np.ndarray:
    modules = rng.standard_normal((len(programme), N_MODULES))
    latent = sim.correlated_features(rng, modules, n_features, correlation=0.2)
    planted = sim.correlated_features(rng, programme[:, None], n_planted, correlation=PLANTED_SHARE)
    latent[:, :n_planted] = planted * (-1.0) ** (np.arange(n_planted) // 2)
    return latent


def _on_another_platform(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    error = np.sqrt(1 - PLATFORM_AGREEMENT**2) * rng.standard_normal(latent.shape)
    return PLATFORM_AGREEMENT * latent + error + rng.standard_normal(latent.shape[1])


def _measure(
    rng: np.random.Generator, latent: np.ndarray, traits: np.ndarray, scale: Scale
) -> np.ndarray:
    level, spread = traits[0], np.exp(0.25 * traits[1])
    match scale:
        case "counts":
            depth = rng.normal(0, 0.3, (len(latent), 1))
            means = np.exp(4.5 + 1.5 * level + 0.6 * spread * latent + depth)
            return rng.poisson(means).astype(np.float32)
        case "binary":
            return (latent > 1.4 + 0.4 * level).astype(np.float32)
        case "beta":
            return expit(1.5 * level + 0.7 * spread * latent).round(4)
        case _:
            return (0.2 * level + 0.4 * spread * latent).round(3)


def _genotypes(
    seed: int, rng: np.random.Generator, patients: pd.Index, n_sites: int, is_validation: bool
) -> Layer:
    """Dosages of admixed patients from four populations; the validation cohort is more mixed."""
    populations = np.random.default_rng([seed, 3])
    log_odds = populations.normal(-1, 0.8, n_sites) + populations.normal(0, 0.9, (4, n_sites))
    shares = rng.dirichlet(
        [1.5, 0.8, 0.3, 0.2] if is_validation else [6, 0.3, 0.1, 0.1], len(patients)
    )
    dosages = (rng.random((2, len(patients), n_sites)) < shares @ expit(log_odds)).sum(axis=0)
    names = sim.feature_names(n_sites, "SNP")
    return Layer(pd.DataFrame(dosages.astype(np.float32), patients, names), "dosage")
