"""Checking a notebook's parameters, however they were given."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from helpers.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)

_PAPERMILL_HEADING = "# Parameters\n"
_PLAIN = (str, int, float, list, tuple, dict, PurePath, type(None))


def given_in_notebook(
    model: type[BaseModel], namespace: Mapping[str, Any], earlier: Mapping[str, Any]
) -> dict[str, Any]:
    """The values that a notebook's parameters cell, and papermill after it, have set.

    A later cell may reuse a name, as in `cohort = run.load_cohort()`. When the validating cell
    is run again, such a name keeps its `earlier` value.
    """
    given = {}
    for name in (*model.model_fields, *_names_set_as_parameters(namespace.get("_ih", []))):
        if name in namespace:
            reused = name in earlier and not isinstance(namespace[name], _PLAIN)
            given[name] = earlier[name] if reused else namespace[name]
    return given


def assignments(source: str) -> dict[str, ast.expr]:
    """The names that a cell assigns at its top level, each with its expression."""
    assigned = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                value
            ):
                assigned[name] = value
    return assigned


def _names_set_as_parameters(history: list[str]) -> list[str]:
    """What the latest parameters cell assigned: a misspelt name shows nowhere else."""
    for source in reversed(history):
        with suppress(SyntaxError):
            names = list(assignments(source))
            if source.startswith(_PAPERMILL_HEADING) or {"profile", "seed"} <= set(names):
                return names
    return []


def validate(model: type[Model], given: Mapping[str, Any], study: str) -> Model:
    """Build the study's parameters. Text stays text where text is allowed, else is read as YAML."""
    for name in given:
        if name not in model.model_fields:
            hint = suggest(name, model.model_fields)
            raise InputError(f"The {study} notebook has no parameter {name!r}. {hint}")
    values = dict(given)
    try:
        return model(**values)
    except ValidationError as error:
        for name in {str(problem["loc"][0]) for problem in error.errors() if problem["loc"]}:
            if isinstance(values.get(name), str):
                with suppress(yaml.YAMLError):
                    values[name] = yaml.safe_load(values[name])
    try:
        return model(**values)
    except ValidationError as error:
        raise InputError(_explain(error, given, study)) from None


def _explain(error: ValidationError, given: Mapping[str, Any], study: str) -> str:
    problem = error.errors()[0]
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if not problem["loc"]:
        return f"The {study} notebook's parameters do not fit together: {reason}."
    name = str(problem["loc"][0])
    if name not in given:
        return f"The {study} notebook needs the parameter {name!r}. Give it with -p {name} VALUE."
    message = f"The {study} notebook's parameter {name!r} cannot be {given[name]!r}. {reason}."
    if problem["type"] in ("string_type", "path_type"):
        message += " Quote it, or give papermill -r: its -p turns text such as 007 into a number."
    return message
