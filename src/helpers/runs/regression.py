"""Recording a run's metrics, and telling whether a later run has drifted from them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from helpers.errors import InputError, listing
from helpers.runs.publishing import replace_file

#: Wide enough for another processor's rounding, too narrow for another model or split.
RELATIVE_TOLERANCE = 1e-3
ABSOLUTE_TOLERANCE = 1e-6
#: These say where the work is done and the files are, and change no number.
_NEUTRAL_PARAMETERS = ("cohort", "data", "out", "jobs", "scheduler")


@dataclass(frozen=True)
class Drift:
    """A metric that differs from its record."""

    key: str
    recorded: object
    found: object

    def __str__(self) -> str:
        return f"{self.key}: recorded {self.recorded}, found {self.found}"


@dataclass(frozen=True)
class Record:
    """Metrics, with the parameters and inputs that they came from."""

    parameters: Mapping[str, Any]
    data: Mapping[str, Any]
    metrics: Mapping[str, Any]

    @classmethod
    def of_run(cls, description: Mapping[str, Any], metrics: Mapping[str, Any]) -> Self:
        """From the contents of run.json and metrics.json."""
        # A record is committed: the notes may name patients, and the path is of one machine.
        data = {
            key: value for key, value in description["data"].items() if key not in ("notes", "path")
        }
        return cls(_influential(description["parameters"]), data, metrics)

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise InputError(f"There is no record {path} to check against. Make it with --record.")
        try:
            return cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is no record ({error}). Make it with --record.") from None

    def write(self, path: Path) -> None:
        replace_file(path, (json.dumps(vars(self), indent=1, ensure_ascii=False) + "\n").encode())

    def require_parameters(self, parameters: Mapping[str, Any], path: Path) -> None:
        given = _influential(parameters)
        if names := _differing(self.parameters, given):
            differences = "; ".join(
                f"{name} is {given.get(name)!r}, recorded {self.parameters.get(name)!r}"
                for name in names
            )
            raise InputError(
                f"This run cannot be checked against {path}: {differences}. "
                "Use the recorded parameters, or --record anew."
            )

    def require_inputs(self, data: Mapping[str, Any], path: Path) -> None:
        if files := _differing(self.data.get("checksums", {}), data.get("checksums", {})):
            raise InputError(
                f"This run cannot be checked against {path}: the input files {listing(files)} "
                "differ from the recorded ones. Use the recorded data, or --record anew."
            )

    def drift(self, metrics: Mapping[str, Any]) -> list[Drift]:
        """The metrics that are new, gone or changed. Counts and text must be equal."""
        return [
            Drift(key, self.metrics.get(key, "nothing"), metrics.get(key, "nothing"))
            for key in _differing(self.metrics, metrics)
            if not _close(self.metrics.get(key), metrics.get(key))
        ]


def _influential(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name not in _NEUTRAL_PARAMETERS}


def _differing(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    return sorted(key for key in {*first, *second} if first.get(key, ...) != second.get(key, ...))


def _close(recorded: object, found: object) -> bool:
    return (
        isinstance(recorded, float)
        and isinstance(found, float)
        and math.isclose(recorded, found, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    )
