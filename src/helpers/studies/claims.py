"""A paper's claims beside our results, with a verdict that a stated rule computes."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
UNTESTABLE = "cannot be tested on this cohort"


@dataclass(frozen=True)
class Within:
    """Ours is no further than `tolerance` from the paper's value."""

    value: float
    tolerance: float

    def holds(self, ours: float) -> bool:
        return round(abs(ours - self.value), 10) <= self.tolerance

    def __str__(self) -> str:
        return f"within {self.tolerance:,.4g} of {self.value:,g}"


@dataclass(frozen=True)
class Below:
    limit: float

    def holds(self, ours: float) -> bool:
        return ours < self.limit

    def __str__(self) -> str:
        return f"below {self.limit:g}"


@dataclass(frozen=True)
class Above:
    limit: float

    def holds(self, ours: float) -> bool:
        return ours > self.limit

    def __str__(self) -> str:
        return f"above {self.limit:g}"


@dataclass(frozen=True)
class Claim:
    """The rule is applied to `as_published`, our figure by the paper's own procedure."""

    text: str
    paper: str
    rule: Within | Below | Above | None
    as_published: float | None = None
    leak_free: float | None = None
    _: KW_ONLY
    #: Recomputed from counts that the paper prints, so that no patients are needed.
    from_papers_tables: bool = False
    #: The reading that we took, or why there is no figure.
    note: str = ""
    format: str = ".3g"

    def verdict(self, cohort: Cohort) -> str:
        """Simulated patients and stand-ins neither confirm nor refute a paper."""
        testable = self.from_papers_tables or cohort.is_papers_cohort
        ours = self.as_published
        if not testable or self.rule is None or ours is None or np.isnan(ours):
            return UNTESTABLE
        return REPRODUCED if self.rule.holds(ours) else NOT_REPRODUCED

    def shown(self, figure: float | None) -> str:
        return "" if figure is None or np.isnan(figure) else format(figure, self.format)


def claims_table(claims: Iterable[Claim], cohort: Cohort) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "claim": claim.text,
            "paper": claim.paper,
            "ours, as published": claim.shown(claim.as_published),
            "ours, leak-free": claim.shown(claim.leak_free),
            "rule": str(claim.rule or ""),
            "verdict": claim.verdict(cohort),
            "note": claim.note,
        }
        for claim in claims
    ).set_index("claim")
