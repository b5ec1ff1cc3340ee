"""What a user can say about one table without a cohort file."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

from helpers.cohorts.schema import Unit
from helpers.studies.base import Parameters

#: One name may stand for a list of one.
Columns = Annotated[
    list[str],
    BeforeValidator(lambda x: [x] if isinstance(x, str) and x[:1] != "[" else x),
    Field(default_factory=list),
]


class OwnParameters(Parameters):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    cohort: str = "public"
    outcome_column: str | None = None
    positive: str | None = None
    time_column: str | None = None
    event_column: str | None = None
    unit: Unit | None = None
    id_column: str | None = None
    drop: Columns
    allow: Columns
    clinical_columns: Columns
    repeats: int | None = Field(default=None, ge=2)

    @property
    def n_repeats(self) -> int:
        return self.repeats or self.by_profile(quick=5, paper=50)

    @property
    def n_shuffles(self) -> int:
        return self.by_profile(quick=20, paper=200)
