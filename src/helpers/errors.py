"""The error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, column or value, and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence offering the nearest of `choices`, or listing them when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listing(by_folded.values())}."


def listing(names: Iterable[object], *, limit: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest
