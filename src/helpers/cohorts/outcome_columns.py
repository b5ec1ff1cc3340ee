"""Reading an outcome from the columns of a user's table."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from helpers.cohorts.columns import check_present, gather, value_key
from helpers.cohorts.outcomes import Binary, Classes, CompetingRisks, Outcome, Survival
from helpers.cohorts.schema import OutcomeSection
from helpers.errors import InputError, listing
from helpers.formats.cells import NUMBER, YES_NO, as_levels, as_numbers, find_column, fold

DAYS = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
MAX_CLASSES = 20

_PLAIN = {
    **YES_NO,
    **dict.fromkeys(("dead", "deceased", "died", "death", "event"), True),
    **dict.fromkeys(("alive", "living", "censored", "no event"), False),
}
# Under such a header, yes or 1 is as often the absence of the event as the event.
_EITHER_WAY = re.compile(r"cens|cnsr|alive|living|surviv(?:ed|or)")
# So it is for follow-up under `no_relapse`, and `disease_free` or `survival` unless the header
# goes on to name the event. A `status` of 1 is by custom the event, but one of yes is not.
_WITHOUT_EVENT = r"^(no|not|without)[ _.-]|\bned\b|(free|survival)(?!.*({}))"
_EVENT_WORDS = "event|death|dead|died"
_NO_OUTCOME = re.compile(
    r"unk(nown)?|missing|pending|tbd|no data|lost( to follow.?up)?|[?-]+|n[./]?[ade]\.?|"
    r"(not|non|un)[ _-]?(known|evalua\w+|assess\w+|done|available|applicable|re(cord|port)ed)"
)
#: Beside yes and no, a word that fewer than this share of the patients have is no third class.
_STRAY = 0.1


@dataclass(frozen=True)
class ReadOutcome:
    """An outcome for every row; it is meaningless on the rows that `exclusions` marks."""

    outcome: Outcome
    #: The columns that it was read from.
    columns: tuple[str, ...]
    #: Reason → the rows to leave out, in the order in which to apply them.
    exclusions: dict[str, pd.Series]
    notes: list[str] = field(default_factory=list)


def read_outcome(table: pd.DataFrame, section: OutcomeSection, source: object) -> ReadOutcome:
    column = table[find_column(table.columns, section.column or section.event or "", source)]
    if column.isna().all():
        raise InputError(f"{source}: column {column.name!r} is empty. Name the outcome's column.")
    if section.type == "binary":
        return _binary(column, section, source)
    if section.type == "classes":
        return _classes(column, section, source)
    time = as_numbers(table[find_column(table.columns, section.time or "", source)], source)
    if time.name == column.name:
        raise InputError(f"{source}: column {time.name!r} cannot be both the time and the event.")
    return _survival(time, column, section, source)


def not_outcomes(column: pd.Series) -> list[str]:
    """The levels that say that there is no outcome, or that are stray words among yes and no."""
    shares = column.value_counts(normalize=True, sort=False)
    has_both_sides = {True, False} <= {*map(_plain, shares.index)}
    words = [x for x in shares.index if _plain(x) is None and not re.fullmatch(NUMBER, x)]
    return [
        x
        for x in words
        if _NO_OUTCOME.fullmatch(fold(x)) or (has_both_sides and shares[x] < _STRAY)
    ]


def _binary(column: pd.Series, section: OutcomeSection, source: object) -> ReadOutcome:
    positive, negative = _two_sides(column, section.positive, section.negative, source, "binary")
    side = _sides(column, positive, negative)
    outcome = Binary(
        (side == "yes").to_numpy(),
        section.name or str(column.name),
        " or ".join(positive) or "yes",
        " or ".join(negative) or "no",
    )
    return ReadOutcome(outcome, (str(column.name),), _unknown(column, side))


def _classes(column: pd.Series, section: OutcomeSection, source: object) -> ReadOutcome:
    classes = gather(column, section.classes) if section.classes else as_levels(column)
    labels = tuple(classes.cat.categories)
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"{source}: column {column.name!r} has {len(labels):,} different values, and an "
            f"outcome may have {MAX_CLASSES}. Name a column of classes, or a time and an event."
        )
    codes = classes.cat.codes.to_numpy(dtype=np.intp)
    outcome = Classes(codes, labels, section.name or str(column.name))
    return ReadOutcome(outcome, (str(column.name),), _unknown(column, classes))


def _survival(
    time: pd.Series, column: pd.Series, section: OutcomeSection, source: object
) -> ReadOutcome:
    name = section.name or f"event-free survival ({column.name})"
    unit, notes = section.unit or "time units", []
    outcome: Survival
    if section.type == "competing_risks":
        status = gather(column, {"": section.censored_value, **section.causes})
        cause = status.cat.codes.to_numpy(dtype=np.intp)
        outcome = CompetingRisks.of(
            time.to_numpy(), cause, tuple(section.causes), name=name, unit=unit
        )
    else:
        event, censored = section.event_value, section.censored_value
        if not (event or censored) and fold(column.name) == "cnsr":
            event = ("0",)  # CDISC's flag: 0 is the event, and each other code a kind of censoring
        event, censored = _two_sides(column, event, censored, source, "survival")
        status = _sides(column, event, censored)
        outcome = Survival(time.to_numpy(), (status == "yes").to_numpy(), name, unit)
        notes.append(
            f"In {column.name!r}, the event is {listing(event) or 'never seen'}; censored is "
            f"{listing(censored) or 'never seen'}."
        )
    exclusions = _unknown(column, status) | {
        "No follow-up time": time.isna(),
        "Follow-up time of zero or less": time <= 0,
    }
    return ReadOutcome(outcome, (str(time.name), str(column.name)), exclusions, notes)


def _sides(column: pd.Series, yes: tuple[str, ...], no: tuple[str, ...]) -> pd.Series:
    return gather(column, {side: values for side, values in (("yes", yes), ("no", no)) if values})


def _unknown(column: pd.Series, read: pd.Series) -> dict[str, pd.Series]:
    other = as_levels(column[read.isna()].dropna()).cat.categories
    return {
        "Outcome not recorded": column.isna(),
        f"Outcome is {listing(other, limit=4)}": read.isna(),
    }


def _two_sides(
    column: pd.Series, yes: tuple[str, ...], no: tuple[str, ...], source: object, kind: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The values that mean the event, and those that mean its absence."""
    values = tuple(as_levels(column).cat.categories)
    holds = f"{source}: column {column.name!r} holds {listing(values)}"
    yes_key, no_key = (
        ("positive", "negative") if kind == "binary" else ("event_value", "censored_value")
    )
    if not yes and not no:
        meanings = [_plain(value) for value in values]
        if None in meanings or _reads_either_way(fold(column.name), values, kind):
            raise InputError(
                f"{holds}, and it is not plain which is the event. Name it with --positive, or "
                f"with `{yes_key}` in a cohort file."
            )
        return (
            tuple(value for value in values if _plain(value)),
            tuple(value for value in values if not _plain(value)),
        )
    # With both sides listed, a misspelt value shows in the patient flow.
    if not (yes and no):
        check_present(column, [*yes, *no], source)
    named = {value_key(value) for value in [*yes, *no]}
    rest = tuple(value for value in values if value_key(value) not in named)
    if yes and no:
        return yes, no
    # Several words left over may include "unknown" or a misspelling; several codes of a status
    # are other ways for follow-up to end.
    are_codes = kind == "survival" and yes and all(re.fullmatch(NUMBER, value) for value in rest)
    if len(rest) > 1 and not are_codes and {*map(_plain, rest)} not in ({True}, {False}):
        raise InputError(
            f"{holds}. In a cohort file, list both `{yes_key}` and `{no_key}`; patients with any "
            "other value are then left out and counted."
        )
    return yes or rest, no or rest


def _reads_either_way(header: str, values: tuple[str, ...], kind: str) -> bool:
    flags = {value_key(value) for value in values} & YES_NO.keys()
    naming = f"{_EVENT_WORDS}|status|indicator" if flags <= {"0", "1"} else _EVENT_WORDS
    is_negated = kind == "survival" and re.search(_WITHOUT_EVENT.format(naming), header)
    return bool(flags and (is_negated or _EITHER_WAY.search(header)))


def _plain(value: str) -> bool | None:
    # cBioPortal writes 1:DECEASED and 0:DiseaseFree.
    return _PLAIN.get(re.sub(r"^([01]):.*", r"\1", value_key(value)))


def in_terms_of(outcome: Outcome, development: Outcome, source: object) -> Outcome:
    """A validation cohort's outcome, with the development cohort's labels and time unit."""
    if type(outcome) is not type(development):
        raise InputError(f"{source} has another type of outcome than the development cohort.")
    if isinstance(outcome, Binary) and isinstance(development, Binary):
        # Yes and 1 mean whatever their column asks; a word means the same in both cohorts.
        event = fold(outcome.positive)
        if event == fold(development.negative) and _plain(event) is None and not event.isdigit():
            raise InputError(
                f"{source} has {outcome.positive!r} as the event, which in development is "
                f"{development.positive!r}. Give both the same `positive`."
            )
        return replace(outcome, positive=development.positive, negative=development.negative)
    if isinstance(outcome, Classes) and isinstance(development, Classes):
        places = _places(outcome.labels, development.labels, source)
        return replace(outcome, codes=places[outcome.codes], labels=development.labels)
    assert isinstance(outcome, Survival) and isinstance(development, Survival)
    time = outcome.time * (DAYS[outcome.unit] / DAYS[development.unit])
    if isinstance(outcome, CompetingRisks) and isinstance(development, CompetingRisks):
        places = np.r_[0, 1 + _places(outcome.causes, development.causes, source)]
        outcome = replace(outcome, cause=places[outcome.cause], causes=development.causes)
    return replace(outcome, time=time, unit=development.unit)


def _places(labels: tuple[str, ...], known: tuple[str, ...], source: object) -> np.ndarray:
    places = pd.Index(map(fold, known)).get_indexer([*map(fold, labels)])
    if (places < 0).any():
        raise InputError(
            f"{source} has the outcome {labels[places.argmin()]!r}, which the development cohort "
            f"lacks. Gather its values under {listing(known)}."
        )
    return places
