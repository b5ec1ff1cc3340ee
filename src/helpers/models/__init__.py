"""Estimators, learned steps and the frozen model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from helpers.models.estimators import CoxNetCV, LogisticNetCV
    from helpers.models.screening import cox_screen

__all__ = ["CoxNetCV", "LogisticNetCV", "cox_screen"]

# Imported on first use: scoring a frozen model should not wait for scikit-learn and numba.
_HOMES = {"CoxNetCV": "estimators", "LogisticNetCV": "estimators", "cox_screen": "screening"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
