"""A simulated cohort of the paper's size, in which the truth is known.

Stage, age, two modules of co-expressed genes and two mutations set the hazard. Sicker patients
more often get adjuvant treatment, which itself does nothing. One immune cell type is scarcer
where the harmful module is high.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import CompetingRisks
from helpers.cohorts.simulation import (
    correlated_features,
    draw_cases,
    draw_levels,
    draw_times,
    feature_names,
    patient_ids,
    with_missing,
)
from helpers.studies.luad.variables import (
    CAUSES,
    COUNTS,
    EXPRESSION,
    GENE_SETS,
    IMMUNE_GENES,
    MUTATIONS,
    OUTCOME_NAME,
    SIGNATURE,
)

N_MODULES, N_CELL_TYPES, MARKERS_PER_TYPE = 40, 6, 15
SUBSTAGES = {"IA": 27, "IB": 27, "IIA": 10, "IIB": 14, "IIIA": 15, "IIIB": 2, "IV": 5}
#: Log hazard ratios: for each stage, each standard deviation of a module, and each mutation.
STAGE_EFFECTS = {"I": 0.0, "II": 0.6, "III": 0.85, "IV": 1.1}
MODULE_EFFECTS = (0.35, -0.25)
MUTATION_EFFECTS = (0.4, 0.4)


@dataclass(frozen=True, eq=False)
class _Genome:
    """What the development and validation patients have in common."""

    log_fpkm: np.ndarray
    spread: np.ndarray
    genes: pd.DataFrame
    signature: pd.DataFrame
    mutation_rates: pd.Series


def simulated_cohort(seed: int, *, n_genes: int, n_mutated_genes: int) -> Cohort:
    """408 patients with the paper's 164 recurrences and 45 deaths, and 129 to validate on."""
    rng = np.random.default_rng(seed)
    genome = _draw_genome(rng, n_genes, n_mutated_genes)
    cohort = _draw_patients(rng, genome, SUBSTAGES, "SIM", n=408, recurrences=164, deaths=45)
    modules = np.arange(n_genes - len(genome.signature)) % N_MODULES
    in_modules = genome.genes.index[: len(modules)]
    immune = genome.signature.index.union(rng.choice(in_modules, n_genes // 20, replace=False))
    truth = {
        "harmful_genes": in_modules[modules == 0],
        "protective_genes": in_modules[modules == 1],
        "harmful_mutations": genome.mutation_rates.index[1 : 1 + len(MUTATION_EFFECTS)],
        "depleted_cell_type": genome.signature.columns[0],
    }
    return replace(
        cohort,
        validation={"Simulated arrays": _on_arrays(rng, genome)},
        tables={
            GENE_SETS: _gene_sets(rng, in_modules, modules),
            IMMUNE_GENES: pd.DataFrame({"set": "Simulated immune genes", "gene": immune}),
            SIGNATURE: genome.signature,
        },
        truth={**cohort.truth, **truth},
    )


def _draw_genome(rng: np.random.Generator, n_genes: int, n_mutated_genes: int) -> _Genome:
    names = feature_names(n_genes, "GENE")
    markers = 1 + 40 * np.repeat(np.eye(N_CELL_TYPES), MARKERS_PER_TYPE, axis=0)
    signature = pd.DataFrame(
        markers * rng.lognormal(1, 0.6, markers.shape),
        names[-len(markers) :],
        [f"Cell type {letter}" for letter in "ABCDEFGH"[:N_CELL_TYPES]],
    )
    # A few drivers, then a long tail of passengers.
    rates = 0.47 / np.arange(1, n_mutated_genes + 1) ** 0.4
    return _Genome(
        log_fpkm=rng.normal(1, 1.5, n_genes),
        spread=rng.uniform(0.3, 1.0, n_genes),
        genes=pd.DataFrame({"length": rng.lognormal(8, 0.6, n_genes).round()}, names),
        signature=signature,
        mutation_rates=pd.Series(rates, feature_names(n_mutated_genes, "MUT")),
    )


def _draw_patients(
    rng: np.random.Generator,
    genome: _Genome,
    substages: dict[str, int],
    prefix: str,
    *,
    n: int,
    recurrences: int,
    deaths: int,
) -> Cohort:
    ids = patient_ids(n, prefix)
    clinical = _draw_clinical(rng, substages, ids)
    factors = rng.standard_normal((n, N_MODULES))
    fractions = softmax(
        rng.normal(0, 0.6, (n, N_CELL_TYPES)) - 0.4 * factors[:, :1] * np.eye(N_CELL_TYPES)[0],
        axis=1,
    )
    levels = correlated_features(rng, factors, len(genome.genes), correlation=0.4)
    fpkm = np.exp(genome.log_fpkm + genome.spread * levels)
    mixed = fractions @ genome.signature.to_numpy().T
    fpkm[:, -mixed.shape[1] :] = mixed * rng.lognormal(0, 0.25, mixed.shape)
    reads_per_fpkm = (
        rng.lognormal(np.log(45e6), 0.3, (n, 1)) * genome.genes["length"].to_numpy() / 1e9
    )
    counts = rng.poisson(fpkm * reads_per_fpkm)
    burden = rng.gamma(3, 1 / 3, (n, 1))
    mutated = (
        rng.random((n, len(genome.mutation_rates))) < burden * genome.mutation_rates.to_numpy()
    )

    age = (clinical["age"].to_numpy() - 65) / 10
    tumour = (
        clinical["stage"].map(STAGE_EFFECTS).to_numpy(dtype=float)
        + factors[:, : len(MODULE_EFFECTS)] @ MODULE_EFFECTS
        + mutated[:, 1 : 1 + len(MUTATION_EFFECTS)] @ MUTATION_EFFECTS
    )
    log_hazard = tumour - tumour.mean() + 0.05 * age
    for name, log_odds in {"adjuvant_radiation": -2.1, "adjuvant_drugs": -0.8}.items():
        treated = rng.random(n) < expit(log_odds + log_hazard)
        clinical[name] = pd.Categorical.from_codes(treated.astype(int), ["no", "yes"])
    for name in ("age", "smoking", "site", "adjuvant_radiation", "adjuvant_drugs"):
        clinical[name] = with_missing(rng, clinical[name], n // 50)

    genes = genome.genes
    return Cohort(
        name="Simulated LUAD",
        kind="simulated",
        source=(
            "Simulated patients, in the paper's numbers. Stage, age, two modules of co-expressed "
            "genes and two mutations set their hazard."
        ),
        outcome=_draw_outcome(rng, log_hazard, age, recurrences, deaths),
        clinical=clinical,
        flow=PatientFlow("Simulated patients", n),
        layers={
            EXPRESSION: Layer(pd.DataFrame(counts / reads_per_fpkm, ids, genes.index), "linear"),
            COUNTS: Layer(pd.DataFrame(counts, ids, genes.index), "counts", genes),
            MUTATIONS: Layer(
                pd.DataFrame(mutated.astype(np.int8), ids, genome.mutation_rates.index), "binary"
            ),
        },
        truth={"log_hazard": log_hazard, "cell_fractions": fractions},
    )


def _draw_clinical(
    rng: np.random.Generator, substages: dict[str, int], ids: pd.Index
) -> pd.DataFrame:
    n, lobes = len(ids), {"R-Upper": 36, "R-Middle": 5, "R-Lower": 19, "L-Upper": 24, "L-Lower": 16}
    substage = draw_levels(rng, substages, n)
    columns = {
        "age": rng.normal(65, 10, n).clip(33, 88).round(),
        "sex": draw_levels(rng, {"female": 54, "male": 46}, n),
        "smoking": draw_levels(rng, {"never": 15, "former": 61, "current": 24}, n),
        "stage": pd.Categorical([label.rstrip("AB") for label in substage], list(STAGE_EFFECTS)),
        "substage": substage,
        "other_malignancy": draw_levels(rng, {"no": 82, "yes": 18}, n),
        "site": draw_levels(rng, lobes, n),
    }
    return pd.DataFrame(columns, ids)


def _draw_outcome(
    rng: np.random.Generator, log_hazard: np.ndarray, age: np.ndarray, recurrences: int, deaths: int
) -> CompetingRisks:
    failure = draw_times(rng, log_hazard, median=800)
    watched = rng.gamma(2, size=len(failure))
    # The study lasts just long enough to see the stated number of events.
    watched *= np.sort(failure / watched)[recurrences + deaths - 1 :][:2].mean()
    ended = failure < watched
    cause = np.zeros(len(failure), dtype=np.intp)
    cause[ended] = 1 + draw_cases(rng, 0.5 * age[ended], deaths)
    days = np.ceil(np.minimum(failure, watched))
    return CompetingRisks.of(days, cause, CAUSES, name=OUTCOME_NAME, unit="days")


def _on_arrays(rng: np.random.Generator, genome: _Genome) -> Cohort:
    """Early-stage patients on another platform: half the genes, each shifted and compressed."""
    early = {stage: SUBSTAGES[stage] for stage in ("IA", "IB", "IIA", "IIB")}
    cohort = _draw_patients(rng, genome, early, "ARRAY", n=129, recurrences=38, deaths=24)
    fpkm = cohort.layer(EXPRESSION).values
    logged = np.log2(fpkm.loc[:, rng.random(fpkm.shape[1]) < 0.5] + 1)
    intensity = rng.normal(5, 1, logged.shape[1]) + 0.8 * logged + rng.normal(0, 0.3, logged.shape)
    return replace(
        cohort,
        name="Simulated arrays",
        source="Simulated stage I-II patients, with half of the genes, on another platform.",
        clinical=cohort.clinical[["age", "sex", "smoking", "stage", "substage"]],
        layers={EXPRESSION: Layer(intensity, "log2")},
    )


def _gene_sets(rng: np.random.Generator, genes: pd.Index, modules: np.ndarray) -> pd.DataFrame:
    """A set for each module, half of it strangers, and as many sets drawn at random."""
    members = []
    for module in range(N_MODULES):
        own = rng.choice(genes[modules == module], 20, replace=False)
        strangers = rng.choice(genes[modules != module], 20, replace=False)
        members += [(f"Module {module + 1:02d}", gene) for gene in (*own, *strangers)]
        drawn = rng.choice(genes, 40, replace=False)
        members += [(f"Random set {module + 1:02d}", gene) for gene in drawn]
    return pd.DataFrame(members, columns=["set", "gene"])
