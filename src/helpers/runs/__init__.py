"""Running notebooks, and keeping what they produce."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helpers.runs.notebook import Run, start
    from helpers.runs.shown import literal

__all__ = ["Run", "literal", "start"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without pandas and IPython.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from helpers.runs import notebook, shown

    return getattr(shown if name == "literal" else notebook, name)
