"""Telling a predictor from the outcome in disguise."""

import re
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.stats import hypergeom, rankdata

from helpers.cohorts.outcomes import Binary, Classes, Outcome, Survival
from helpers.evaluation.metrics import auc, confusion_counts, kappa
from helpers.formats.cells import holds_dates
from helpers.models.residuals import residuals_of
from helpers.models.screening import anova_p_values

#: A column gives the outcome away at this AUC, or this agreement by level (kappa).
AUC, KAPPA = 0.99, 0.9
#: It is the follow-up time at this rank correlation, or if this share of its values equal it.
TIME_CORRELATION, EQUAL_TIMES = 0.9, 0.3
#: A mark that follows the event is borne by this share of the events, and nearly nobody else.
EVENTS_MARKED, PURITY = 0.3, 0.98
#: Chance must be less likely than this to match the outcome so well, over all the columns tried.
CHANCE = 1e-3
#: A date marks a batch if it is typically that of this many patients.
SHARING = 3

_LATER = re.compile(
    r"\b(([pdr]fs|dss|dmfs|[pd]fi|os|efs)(days|months|years|time|status|event)|"
    r"(os|[pdr]fs|dss|dmfs|[pd]fi|ttp)(?! ?\d$)|dead|died|deceased|vital|alive|mortality|salvage|"
    r"second line|fu(time|stat)?|last (contact|seen|visit)|cnsr|cens\w*|surviv(al|ed)|surv(time)?|"
    r"progress(ed|ion)|death\w*|relaps\w*|recur\w*|follow ?up|age (at )?event)\b"
)
#: Some of these are also genes, or are as often known beforehand.
_PERHAPS_LATER = re.compile(
    r"\b(\w*time|days|months|event|outcome|respon(se|der)|recist|after|maintenance|efs|"
    r"(os|[pdr]fs) \d|(tumou?r|neoplasm|cancer|disease) status)\b|^status$"
)
_NUMBERING = re.compile(r"((serial|record|row|study|lab|sample) )?(no|nr|num|number)|serial|row|")
_EARLIER = re.compile(r"\b(prior|previous|history|score|risk|5 fu)\b")
_PERHAPS_EARLIER = re.compile(r"\b(age|baseline|since|birth|protime|prothrombin)\b")


def disguise(column: pd.Series, outcome: Outcome, n_tried: int = 1) -> str | None:
    """Why the column cannot be known before the outcome, or None if it may be."""
    return (
        gives_away(column, outcome, n_tried)
        or _follows_event(column, outcome, n_tried)
        or _named_as_later(column, outcome, n_tried)
    )


def gives_away(column: pd.Series, outcome: Outcome, n_tried: int = 1) -> str | None:
    """How the column alone gives the outcome, if it does."""
    known = column.notna().to_numpy()
    column, outcome = column[known], outcome.take(known)
    if column.nunique() < 2:
        return None
    is_number = pd.api.types.is_numeric_dtype(column)
    if is_number and isinstance(outcome, Survival) and _is_time(column.to_numpy(float), outcome):
        return "it follows the follow-up time"
    if not is_number or column.nunique() <= max(len(column) // 10, 2):
        labels = as_labels(column)
        counts = pd.crosstab(labels.to_numpy(), outcome.strata).to_numpy()
        truth = np.unique(outcome.strata, return_inverse=True)[1]
        called = counts.argmax(axis=1)[np.unique(labels, return_inverse=True)[1]]
        agreement = kappa(confusion_counts(truth, called, counts.shape[1]))
        if agreement >= KAPPA and _beyond_chance(labels, outcome, n_tried):
            return f"its values name the outcome of {np.mean(truth == called):.0%} of patients"
    if is_number and len(strata := np.unique(outcome.strata)) > 1:
        values, areas = column.to_numpy(float), []
        for first, second in combinations(strata, 2):
            both = np.isin(outcome.strata, (first, second))
            areas.append(auc(outcome.strata[both] == first, values[both]))
        area = min(max(each, 1 - each) for each in areas)
        if area >= AUC and _beyond_chance(column, outcome, n_tried):
            return f"it alone has an AUC of {area:.3f}"
    return None


def is_identifier(column: pd.Series) -> bool:
    """Text that differs for most patients (an id, a date, a remark), or a running number."""
    known = column.dropna()
    if holds_dates(column):
        return True
    if pd.api.types.is_numeric_dtype(column):
        return _is_running_number(known)
    return known.nunique() > max(len(known) // 2, 10) or known.nunique() > 100


def _is_running_number(column: pd.Series) -> bool:
    """Excluded patients leave gaps in the numbering, and sorting the table takes its order away."""
    values = column.to_numpy(float)
    steps = np.diff(np.sort(values))
    if len(steps) < 10 or steps.min() < 1:
        return False
    if (np.diff(values) > 0).all() and np.median(steps) == 1:
        return True
    if (values % 1).any():
        return False
    if _NUMBERING.fullmatch(header_words(column.name)):
        return bool(np.median(steps) <= 5)
    # A dozen ages may well be all different and close together. Twenty are not.
    return len(values) >= 20 and bool(steps.mean() <= 1.5)


def is_shared_date(column: pd.Series) -> bool:
    """Dates that mark batches of patients, as the day of an assay does."""
    if not holds_dates(column) or sounds_later(column.name):
        return False
    counts = column.value_counts()
    return bool(counts[counts > 0].median() >= SHARING)


def as_labels(column: pd.Series) -> pd.Series:
    """A column's values as text. Of an identifier, what is left without its numbers."""
    text = column.astype(str)
    if pd.api.types.is_numeric_dtype(column) or not is_identifier(column) or is_shared_date(column):
        return text
    return text.str.replace(r"\d+", "", regex=True)


def association_p(column: pd.Series, outcome: Outcome) -> float:
    """A test that a complete column is unrelated to the outcome.

    It is the analysis of variance of the null model's residuals. For categories that is close to
    the chi-square or the log-rank test; a number is ranked first.
    """
    n_outputs = len(outcome.labels) if isinstance(outcome, Classes) else 1
    residuals, _ = residuals_of(outcome, np.zeros((len(outcome), n_outputs)))
    if not pd.api.types.is_numeric_dtype(column) or column.nunique() <= 2:
        p_values = anova_p_values(residuals, pd.factorize(column)[0])
        return min(float(p_values.min()) * n_outputs, 1.0)
    ranks = rankdata(column.to_numpy(float))
    if isinstance(outcome, Survival):
        return association_p(pd.Series(ranks > np.median(ranks)), outcome)
    return float(anova_p_values(ranks[:, None], outcome.strata)[0])


def _beyond_chance(column: pd.Series, outcome: Outcome, n_tried: int) -> bool:
    if column.nunique() > len(column) / 2 and not pd.api.types.is_numeric_dtype(column):
        return False  # a level for each patient names every outcome
    status = Binary(outcome.event) if isinstance(outcome, Survival) else outcome
    return association_p(column, status) * n_tried < CHANCE


def _is_time(values: np.ndarray, outcome: Survival) -> bool:
    if len(values) < 10 or not np.ptp(outcome.time):
        return False
    correlation = np.corrcoef(rankdata(values), rankdata(outcome.time))[0, 1]
    equal = np.isclose(values, outcome.time)
    # Small whole numbers are often equal by chance, but not over many different values.
    copied = equal.mean() >= EQUAL_TIMES and len(np.unique(values[equal])) >= 10
    return bool(copied or abs(correlation) >= TIME_CORRELATION)


def _follows_event(column: pd.Series, outcome: Outcome, n_tried: int) -> str | None:
    """Treatment after relapse: many patients with the event have it, and nobody else does."""
    if isinstance(outcome, Classes):
        return None
    event, known = outcome.event, column.notna().to_numpy()
    marks = {"it is recorded": known, "it is empty": ~known}
    if known.any():
        usual = column.value_counts().index[:3]
        for value in usual if column.nunique() > 2 else ():
            marks[f"it is other than {value}"] = known & (column != value).to_numpy()
        marks |= {f"it is {value}": (column == value).to_numpy() for value in usual}
    # Honest markers often rule an event out, so that side takes far stronger evidence.
    sides = [("have the event", event, CHANCE)]
    if isinstance(outcome, Binary):
        sides.append(("do not have the event", ~event, CHANCE**2))
    for (words, marked), (verb, side, limit) in product(marks.items(), sides):
        n_marked, n_both = int(marked.sum()), int((marked & side).sum())
        if n_both >= max(PURITY * n_marked, EVENTS_MARKED * side.sum()):
            chance = hypergeom.sf(n_both - 1, len(side), side.sum(), n_marked)
            # Among patients who nearly all escape the event, a pure group is no surprise.
            if chance * n_tried * len(marks) < limit and (side is event or side.mean() < 0.8):
                return f"{words} for {n_marked:,} patients, of whom {n_both:,} {verb}"
    return None


def sounds_later(header: object) -> bool:
    words = header_words(header)
    perhaps = _PERHAPS_LATER.search(words) and not _PERHAPS_EARLIER.search(words)
    return bool(_LATER.search(words) or perhaps) and not _EARLIER.search(words)


def _named_as_later(column: pd.Series, outcome: Outcome, n_tried: int) -> str | None:
    """Another endpoint is often too loosely tied to this one to be caught by its values."""
    if not sounds_later(column.name):
        return None
    words, known = header_words(column.name), column.notna().to_numpy()
    if _LATER.search(words):
        return "its name says that it is known only later"
    if association_p(column[known], outcome.take(known)) < 0.05 / max(n_tried / 100, 1):
        return "its name suggests that it is known only later, and it is tied to the outcome"
    return None


def header_words(header: object) -> str:
    """`ageAtDx_2` as "age at dx 2"."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(header))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", parted.casefold()))
