"""Who was dropped, and why."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd


@dataclass(frozen=True)
class PatientFlow:
    """A starting count and the exclusions that followed, in order."""

    description: str
    n_start: int
    exclusions: tuple[tuple[str, int], ...] = ()

    def without(self, reason: str, count: int) -> Self:
        return replace(self, exclusions=(*self.exclusions, (reason, count))) if count else self

    def exclude(
        self, table: pd.DataFrame, drop: pd.Series, reason: str
    ) -> tuple[pd.DataFrame, Self]:
        """Drop the marked rows of a table and count them."""
        return table[~drop], self.without(reason, int(drop.sum()))

    def table(self) -> pd.DataFrame:
        """One row a stage, with the patients excluded there and those who remain."""
        stages = pd.DataFrame(
            [(self.description, 0), *self.exclusions], columns=["stage", "excluded"]
        ).set_index("stage")
        return stages.assign(remaining=self.n_start - stages["excluded"].cumsum())
