"""The paper's claims."""

from collections.abc import Mapping, Sequence
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from helpers.evaluation.association import logistic_tests
from helpers.evaluation.survival import SurvivalByGroup
from helpers.studies.claims import Above, Claim, Within
from helpers.studies.hgsc.design import TYPES
from helpers.studies.hgsc.grid import HIGH_AUC, Grid
from helpers.studies.hgsc.validation import BY_GENOTYPES, UNADJUSTED, Validation

_UNCATEGORISED = "From the printed categories; the paper may have used finer values."
_SEPARATED = (
    "A level has one response only, which drives its Wald p to 1. Likelihood ratio: {:.3f}."
)
_VARIANT_COUNTS = "From the printed carriers; the paper may have used counts of variants."

#: Printed counts of (responders, non-responders) by level, the printed p-value, and a note.
PRINTED_COUNTS: dict[str, tuple[Sequence[tuple[int, int]], float, str]] = {
    "Table 1, Charlson index": ([(9, 6), (35, 21), (1, 6)], 0.039, _UNCATEGORISED),
    "Table 1, stage": ([(39, 25), (7, 12)], 0.069, ""),
    "Table 1, upper abdomen": ([(22, 9), (28, 29)], 0.051, ""),
    "Table 1, chest": ([(44, 38), (6, 0)], 0.991, ""),
    "Table 1, grade": ([(8, 11), (35, 23)], 0.146, _UNCATEGORISED),
    "Table 1, macroscopic residual": ([(12, 3), (37, 35)], 0.053, ""),
    "Table 1, optimal surgery": ([(13, 18), (37, 20)], 0.039, ""),
    "Table 1, pelvic nodes": ([(41, 34), (9, 4)], 0.333, ""),
    "Table 1, para-aortic nodes": ([(45, 35), (5, 3)], 0.734, ""),
    "Table 1, surgical complexity": ([(22, 23), (28, 12), (0, 3)], 0.990, ""),
    "Table 1, neoadjuvant": ([(47, 28), (2, 10)], 0.008, ""),
    "Table 1, cycles": ([(2, 8), (48, 30)], 0.344, _UNCATEGORISED),
    "Table 1, dose-dense": ([(49, 37), (1, 1)], 0.844, ""),
    "BRCA1 variants": ([(32, 19), (18, 19)], 0.06, _VARIANT_COUNTS),
    "BRCA2 variants": ([(38, 28), (12, 10)], 0.52, _VARIANT_COUNTS),
}


def printed_claims() -> list[Claim]:
    """What can be recomputed from the paper's own counts."""
    alike = chi2_contingency([(50, 38), (189, 149)], correction=False).pvalue
    n_models = sum(comb(len(TYPES), size) for size in (1, 2, 3))
    return [
        *(_logistic_claim(name, *printed) for name, printed in PRINTED_COUNTS.items()),
        Claim(
            "The two cohorts' shares of non-responders are alike",
            "p = 0.88",
            Within(0.88, 0.005),
            alike,
            from_papers_tables=True,
            note="Chi-square without continuity correction.",
        ),
        Claim(
            "Models of one, two or three of nine types",
            "107",
            Within(107, 0),
            n_models,
            from_papers_tables=True,
            note="The paper does not say which combinations it left out.",
        ),
    ]


def _logistic_claim(name: str, counts: Sequence[tuple[int, int]], p: float, note: str) -> Claim:
    levels, events = np.divmod(np.repeat(np.arange(2 * len(counts)), np.ravel(counts)), 2)
    tests = logistic_tests(pd.DataFrame({name: pd.Categorical(levels)}), events == 1).loc[name]
    ours = tests["Wald p"]
    if np.isnan(ours):
        ours = _wald_where_glm_stops(levels, events)
        note = _SEPARATED.format(tests["likelihood-ratio p"])
    # The paper cuts some p-values short instead of rounding them.
    rule = Within(p, 0.001 if name.startswith("Table 1") else 0.01)
    text = f"{name}: association with response"
    return Claim(text, f"p = {p:g}", rule, ours, from_papers_tables=True, note=note)


def _wald_where_glm_stops(levels: np.ndarray, events: np.ndarray) -> float:
    """The last level's p-value as R prints it: an infinite estimate, halted by glm's tolerance."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    terms = np.eye(levels.max() + 1)[levels]
    terms[:, 0] = 1
    return float(GLM(events, terms, families.Binomial()).fit(atol=1e-9, rtol=1e-8).pvalues[-1])


def cohort_claims(
    survival: SurvivalByGroup | None, grid: Grid, validations: Mapping[str, Validation]
) -> list[Claim]:
    """What needs patients. `survival` is the development cohort's, by response."""
    published, leak_free = (
        np.round([result.mean for result in found.values()], 10)
        for found in (grid.as_published, grid.leak_free)
    )
    curves = list(survival.curves.values()) if survival else []
    medians = [curve.median.estimate for curve in curves] if len(curves) == 2 else [None, None]
    claims = [
        Claim("Median survival of responders", "39.3 months", Within(39.3, 0.5), medians[0]),
        Claim("Median survival of non-responders", "12.5 months", Within(12.5, 0.5), medians[1]),
        Claim(
            "The best model's AUC",
            "over 0.95",
            Above(0.95),
            published.max(),
            grid.leak_free[grid.ranking[0]].mean,
            note=f"Both figures are for the best as published: {grid.ranking[0]}.",
            format=".2f",
        ),
        Claim(
            f"Share of models with an AUC above {HIGH_AUC}",
            "59 of 107",
            Within(0.55, 0.1),
            (published > HIGH_AUC).mean(),
            (leak_free > HIGH_AUC).mean(),
            format=".2f",
        ),
    ]
    overlaps = (
        ("Intervals overlap, without methylation and lncRNA", "51 of 64", 0.8, UNADJUSTED),
        ("The same, adjusted for genotypes", "62 of 64", 0.97, BY_GENOTYPES),
    )
    for name, validation in validations.items():
        for text, paper, share, adjustment in overlaps:
            ours = validation.overlap_share(adjustment)
            claims.append(Claim(f"{text} ({name})", paper, Within(share, 0.1), ours, format=".2f"))
    return claims
