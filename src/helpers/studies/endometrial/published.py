"""The paper's twelve genes. It prints no loadings or coefficients, so they must be refitted."""

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.results import Evaluation
from helpers.evaluation.splits import KFold
from helpers.models.recipe import layer
from helpers.models.regression import Logistic
from helpers.models.steps import FixedCutOff, Impute
from helpers.studies.endometrial.accuracy import flagged
from helpers.studies.endometrial.sets import LAYER
from helpers.studies.endometrial.steps import COMPONENTS, CUT_OFF

#: The paper's Table 2. It lists merck-NM_001871_at under two genes.
PROBES = {
    "TCHHL1": ("merck-NM_001008536_at",),
    "RPTN": ("merck-ENST00000316073_at",),
    "PRR9": ("merck-ENST00000368744_at",),
    "ITLN2": ("merck-NM_080878_at",),
    "FMO2": (
        "merck2-AL833218_at",
        "merck-BC005894_a_at",
        "merck-ENST00000209929_a_at",
        "merck-NM_001460_at",
    ),
    "SLC9C2": ("merck-NM_178527_at",),
    "GREM2": ("merck-AK024848_a_at", "merck-NM_001871_at", "merck-BC046632_a_at"),
    "CPB1": ("merck-NM_001871_at",),
    "TMEM212": ("merck-AK026825_x_at",),
    "CLCN2": ("merck-NM_004366_at", "merck2-BC072004_at"),
    "ESR1": (
        "merck-ENST00000347491_s_at",
        "merck-BM544900_at",
        "merck-NM_000125_at",
        "merck2-NM_000125_at",
        "merck2-AL050116_at",
    ),
    "PKHD1L1": ("merck-NM_177531_s_at", "merck2-AY219181_at", "merck-AA443594_s_at"),
}
FORMER_SYMBOLS = {"SLC9C2": "SLC9A11"}


def published_probes() -> pd.Series:
    return pd.Series({gene: ", ".join(ids) for gene, ids in PROBES.items()}, name="probes")


def features_by_gene(cohort: Cohort) -> dict[str, list[str]]:
    """Each gene's features: the paper's own probes if measured, else all with its symbol."""
    expression = cohort.layer(LAYER)
    names = expression.values.columns
    symbols = names.to_series()
    if expression.features is not None and "symbol" in expression.features:
        symbols = expression.features["symbol"].reindex(names)
    return {
        gene: list(names.intersection(ids))
        or list(names[symbols.isin([gene, FORMER_SYMBOLS.get(gene, gene)])])
        for gene, ids in PROBES.items()
    }


def refit_published(
    cohort: Cohort, splitter: KFold, *, seed: int
) -> tuple[Evaluation, pd.DataFrame]:
    """Cross-validate the fixed genes within the cohort, and within each validation cohort."""
    results, rows = {}, {}
    for key, patients in {"development": cohort, **cohort.validation}.items():
        by_gene = features_by_gene(patients)
        features = dict.fromkeys(name for names in by_gene.values() for name in names)
        auc = "not fitted: no gene is measured" if not features else "not fitted: too few events"
        if features and patients.outcome.n_scarce >= 3:
            model = layer(LAYER, features).then(
                Impute(), COMPONENTS, Logistic(), FixedCutOff(CUT_OFF)
            )
            results[key] = evaluate(patients, {key: Arm(model)}, splitter, seed=seed)[key]
            auc = f"{results[key].interval:.2f}"
        rows[flagged(patients.name, patients.outcome.n_events)] = {
            "patients": patients.n_patients,
            "node-positive": patients.outcome.n_events,
            "genes lacking": ", ".join(gene for gene in by_gene if not by_gene[gene]) or "none",
            "cross-validated AUC (95% interval)": auc,
        }
    return Evaluation(results), pd.DataFrame.from_dict(rows, orient="index").rename_axis("cohort")
