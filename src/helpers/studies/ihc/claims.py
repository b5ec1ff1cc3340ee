"""What the paper claims, beside what we find."""

from collections.abc import Mapping
from math import prod

import numpy as np
import pandas as pd

from helpers.evaluation.results import Evaluation
from helpers.studies.claims import Above, Below, Claim, Within
from helpers.studies.ihc.equations import Equation
from helpers.studies.ihc.paper import CONFIDENT, COSP_MARKERS, SUBTYPES
from helpers.studies.ihc.steps import cut_offs


def claims(
    equations: Mapping[str, Equation], agreement: pd.DataFrame, leak_free: Mapping[str, Evaluation]
) -> list[Claim]:
    """The first discovery series stands for the archival cohort, the second for the tumour bank.

    A kappa is reproduced if it is within two of the paper's standard errors.
    """
    first, *later = leak_free
    second = later[0] if later else None
    refitted = next((name for name, equation in equations.items() if equation.merged), None)
    validation = next((s for _, s in agreement.index if s not in leak_free), None)

    def found(equation: str | None, series: str | None, column: str = "kappa") -> float:
        return agreement[column].get((equation, series), np.nan)

    def own(text: str, series: str | None, paper: float, error: float) -> Claim:
        nested = leak_free[series]["leak_free"].mean if series else None
        rule = Within(paper, 2 * error)
        return Claim(
            text, f"{paper} ± {error}", rule, found(series, series), nested, note="apparent"
        )

    def external(text: str, equation: str | None, paper: float, error: float) -> Claim:
        ours = found(equation, validation)
        return Claim(
            text, f"{paper} ± {error}", Within(paper, 2 * error), ours, ours, note="external"
        )

    panel = set(equations[first].panel)
    shared = len(panel & set(equations[second].panel)) if second else None
    confident = found(first, validation, "accuracy if confident")
    return [
        Claim("Markers kept in the archival cohort", "9", Within(9, 0), len(panel)),
        Claim("Markers that both cohorts keep", "9", Within(9, 0), shared),
        Claim(
            "Lowest AUC of a subtype",
            "at least 0.95",
            Above(0.95),
            equations[first].aucs.loc[len(panel)].min(),
            note="apparent, and the stopping rule itself",
        ),
        own("Kappa, archival cohort", first, 0.88, 0.02),
        own("Kappa, tumour bank", second, 0.86, 0.04),
        external("Kappa, archival equation in validation", first, 0.85, 0.06),
        external("Kappa, four-class equation in validation", refitted, 0.78, 0.07),
        Claim(
            "Right at a probability of 80% or more, archival equation",
            "60 of 64",
            Within(0.94, 0.06),
            confident,
            confident,
            note="external",
        ),
        *_from_the_text(),
    ]


def _from_the_text() -> list[Claim]:
    tiers = [1 + len(cut_offs(marker)) for marker in COSP_MARKERS]
    errors, confident_errors = 5, 64 - 60
    lowest_mean = (
        confident_errors * CONFIDENT + (errors - confident_errors) / len(SUBTYPES)
    ) / errors
    return [
        Claim(
            "Combinations of nine scores",
            "768",
            Within(768, 0),
            prod(tiers),
            from_papers_tables=True,
        ),
        Claim(
            "Mean probability of the five wrong validation calls",
            "0.588",
            Below(0.589),
            lowest_mean,
            from_papers_tables=True,
            note="ours is the least possible if four of them were at 80% or more (60 of 64 "
            "right); the two figures cannot describe the same cases",
        ),
    ]
