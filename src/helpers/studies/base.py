"""What every study declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from helpers.cohorts.cohort import Cohort

Value = TypeVar("Value")


class Parameters(BaseModel):
    """The parameters of every notebook. A study's subclass adds its own."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    #: "simulated", "public", or the path of a cohort file.
    cohort: str = "simulated"
    data: Path = Path("data/raw")
    out: Path = Path()
    profile: Literal["quick", "paper"] = "quick"
    seed: int = Field(default=1, ge=0, lt=2**32)
    #: Worker processes; None is one for each core.
    jobs: int | None = Field(default=None, ge=1)
    #: The address of a Dask scheduler.
    scheduler: str | None = None

    def by_profile(self, *, quick: Value, paper: Value) -> Value:
        return quick if self.profile == "quick" else paper


@dataclass(frozen=True, kw_only=True)
class Study:
    """A paper and where its patients can come from. The builders take its `parameters`."""

    name: str
    title: str
    citation: str
    parameters: type[Parameters]
    simulate: Callable[[Any], Cohort]
    public: Callable[[Any], Cohort]
    #: The clinical columns that the study reads, each with what it must hold.
    roles: Mapping[str, str] = field(default_factory=dict)
    #: Whether every run resamples enough to pay for starting the workers at once.
    needs_workers: bool = True
    #: Reads a user's file, where that may be something other than a cohort file.
    read: Callable[[Path, Any], Cohort] | None = None
