"""From diagnosed cases to those that are analysed: the paper's exclusions, in its order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Layer
from helpers.cohorts.outcomes import Classes
from helpers.errors import InputError, listing, suggest
from helpers.formats.cells import as_text, fold
from helpers.studies.ihc.paper import HIGH_GRADE, LOW_GRADE, SECOND_READING, STAINS, Parameters

#: Elimination refits a model for each marker at each stage; this is a method for panels.
MAX_MARKERS = 100
MAX_CLASSES = 20
#: So many cases of one diagnosis, all disputed, point to another spelling and not to a dispute.
ALL_DISPUTED = 5
#: Diagnoses with one of these words are predicted, but never learned from.
OUTSIDE_WORDS = ("borderline", "undifferentiated", "unclassified", "mixed", "other")


@dataclass(frozen=True, eq=False)
class Cases:
    """Every series after its exclusions, the development cohort first."""

    series: Mapping[str, Cohort]
    #: The series that each get an equation.
    discovery: Mapping[str, Cohort]
    #: The diagnoses of the completely stained cases outside the subtypes, and their stains.
    outside: pd.Series
    outside_stains: pd.DataFrame

    @property
    def development(self) -> Cohort:
        return next(iter(self.series.values()))

    def flows(self) -> pd.DataFrame:
        """The cases at the start, lost at each exclusion and analysed, by series."""
        columns = {
            name: pd.Series({"Cases": cohort.flow.n_start} | dict(cohort.flow.exclusions))
            for name, cohort in self.series.items()
        }
        table = pd.concat(columns, axis=1).fillna(0).astype(int)
        table.loc["Analysed"] = [cohort.n_patients for cohort in self.series.values()]
        return table.rename_axis("stage")

    def described(self, columns: Sequence[str]) -> tuple[pd.DataFrame, pd.Categorical | None]:
        """Every case's diagnosis and those of `columns` that exist; its series, if several."""
        frames = [
            cohort.clinical.filter(columns).assign(subtype=diagnoses(cohort))
            for cohort in self.series.values()
        ]
        names = np.repeat(list(self.series), [len(frame) for frame in frames])
        series = pd.Categorical(names, list(self.series)) if len(frames) > 1 else None
        return pd.concat(frames, ignore_index=True), series


def classes_of(cohort: Cohort) -> Classes:
    if not isinstance(cohort.outcome, Classes):
        raise InputError(
            f"The outcome of {cohort.name} is {type(cohort.outcome).__name__.lower()}, and this "
            "study predicts a diagnosis. Declare the outcome as classes in the cohort file."
        )
    return cohort.outcome


def diagnoses(cohort: Cohort) -> pd.Categorical:
    outcome = classes_of(cohort)
    return pd.Categorical.from_codes(outcome.codes, list(outcome.labels))


def select_cases(cohort: Cohort, parameters: Parameters) -> Cases:
    """Take the higher of two readings, then drop other types, disputed and incomplete cases."""
    # A series is known by its key: that is how an equation tells its own cases from others.
    given = {cohort.name: cohort} | {k: replace(c, name=k) for k, c in cohort.validation.items()}
    if len(given) <= len(cohort.validation):
        raise InputError(f"Two cohorts are named {cohort.name!r}. Rename one.")
    markers = parameters.markers or tuple(cohort.layer(STAINS).values.columns)
    if len(markers) > MAX_MARKERS:
        raise InputError(
            f"Layer {STAINS!r} has {len(markers):,} markers, and elimination takes at most "
            f"{MAX_MARKERS}. Name the candidates with the parameter `markers`."
        )
    read = {name: _higher_reading(one, markers, cohort) for name, one in given.items()}
    subtypes = _subtypes(cohort, parameters.outside)
    subtypes = _learnable(_analysed(read[cohort.name], subtypes))
    series = {name: _analysed(one, subtypes) for name, one in read.items()}
    _require_independent(series)

    others = [one.take(~_among(one, subtypes) & _complete(one)) for one in read.values()]
    second = [name for name in series if fold(name) == fold(parameters.second_cohort)]
    if not second and parameters.second_cohort != Parameters().second_cohort:
        wanted = parameters.second_cohort
        raise InputError(f"There is no cohort {wanted!r}. {suggest(wanted, series)}")
    for name in second:
        _learnable(series[name])
    validation = {name: series[name] for name in cohort.validation}
    series[cohort.name] = replace(series[cohort.name], validation=validation)
    return Cases(
        series,
        {name: series[name] for name in (cohort.name, *second)},
        pd.concat([pd.Series(diagnoses(one), one.patients, dtype=str) for one in others]),
        pd.concat([one.layer(STAINS).values for one in others]),
    )


def _higher_reading(cohort: Cohort, markers: Sequence[str], development: Cohort) -> Cohort:
    """Scores rise with the percentage, so the higher percentage has the higher score."""
    first, scale = cohort.layer(STAINS), development.layer(STAINS).scale
    markers = list(dict.fromkeys(markers))
    if absent := [name for name in markers if name not in first.values]:
        raise InputError(
            f"Layer {STAINS!r} of {cohort.name} lacks {listing(absent)}. Name the markers that "
            "every cohort has with the parameter `markers`."
        )
    readings = [cohort.layers[name] for name in (STAINS, SECOND_READING) if name in cohort.layers]
    for reading in readings:
        _check_scale(reading, scale, cohort.name)
        if stray := [name for name in reading.values if name not in first.values]:
            raise InputError(
                f"Layer {SECOND_READING!r} of {cohort.name} has {listing(stray)}, which "
                f"{STAINS!r} lacks. Name the markers alike in both."
            )
    aligned = [r.values.reindex(index=cohort.patients, columns=markers) for r in readings]
    higher = pd.DataFrame(np.fmax.reduce(np.array(aligned, float)), cohort.patients, markers)
    return replace(cohort, layers={STAINS: Layer(higher, scale)})


def _check_scale(reading: Layer, scale: str, cohort: str) -> None:
    if reading.scale != scale:
        raise InputError(
            f"Stains of {cohort} are on the scale {reading.scale!r}, and the first layer's on "
            f"{scale!r}. Bring them to one scale."
        )
    if scale == "percent" and (highest := reading.values.max().max()) <= 3:
        raise InputError(
            f"No stain of {cohort} is above {highest:g}, so these are scores or fractions and not "
            "percentages. Give percent stained, or declare scores 0, 1 and 2 as the scale 'dosage'."
        )


def _subtypes(cohort: Cohort, outside: Sequence[str]) -> tuple[str, ...]:
    labels = classes_of(cohort).labels
    for name in outside:
        if fold(name) not in map(fold, labels):
            raise InputError(f"No case has the diagnosis {name!r}. {suggest(name, labels)}")
    return tuple(
        label
        for label in labels
        if fold(label) not in map(fold, outside)
        and not set(label.casefold().split()) & set(OUTSIDE_WORDS)
    )


def _learnable(cohort: Cohort) -> tuple[str, ...]:
    subtypes = tuple(diagnoses(cohort).remove_unused_categories().categories)
    if not 2 <= len(subtypes) <= MAX_CLASSES:
        raise InputError(
            f"The {cohort.n_patients} usable cases of {cohort.name} have {len(subtypes)} "
            f"diagnoses, and the study needs 2 to {MAX_CLASSES}. Check the outcome column, or name "
            "better-filled markers with the parameter `markers`."
        )
    return subtypes


def _places(cohort: Cohort, subtypes: Sequence[str]) -> np.ndarray:
    """Each case's place in `subtypes`, or -1."""
    outcome = classes_of(cohort)
    return pd.Index(map(fold, subtypes)).get_indexer(list(map(fold, outcome.labels)))[outcome.codes]


def _among(cohort: Cohort, subtypes: Sequence[str]) -> np.ndarray:
    return _places(cohort, subtypes) >= 0


def _complete(cohort: Cohort) -> np.ndarray:
    return cohort.layer(STAINS).values.notna().all(axis=1).to_numpy()


def _disputed(cohort: Cohort) -> pd.Series:
    """A case without a second diagnosis is not disputed."""
    first = pd.Series(diagnoses(cohort), cohort.patients, dtype=str)
    second = as_text(cohort.column("second_diagnosis")).dropna()
    differs = second.map(fold) != first[second.index].map(fold)
    for label, own in differs.groupby(first):
        if own.all() and len(own) >= ALL_DISPUTED:
            raise InputError(
                f"In {cohort.name}, the second diagnosis of all {len(own)} {label!r} cases is "
                f"{listing(second[own.index].unique())}. Spell both diagnoses alike."
            )
    return differs.reindex(cohort.patients, fill_value=False)


def _analysed(cohort: Cohort, subtypes: tuple[str, ...]) -> Cohort:
    cohort = cohort.exclude(~_among(cohort, subtypes), "Outside the subtypes")
    if "second_diagnosis" in cohort.clinical:
        cohort = cohort.exclude(_disputed(cohort), "Pathologists disagree")
    cohort = cohort.exclude(~_complete(cohort), "Incomplete stains")
    if not cohort.n_patients:
        lost = "; ".join(f"{reason}: {count}" for reason, count in cohort.flow.exclusions)
        raise InputError(
            f"No case of {cohort.name} is left ({lost}). Spell the diagnoses alike everywhere, "
            "or name better-filled markers with the parameter `markers`."
        )
    outcome = Classes(_places(cohort, subtypes), subtypes, cohort.outcome.name)
    return replace(cohort, outcome=outcome)


def _require_independent(series: Mapping[str, Cohort]) -> None:
    everyone = pd.Index(np.concatenate([cohort.patients for cohort in series.values()]))
    if everyone.has_duplicates:
        raise InputError(
            f"Cases {listing(everyone[everyone.duplicated()])} are in more than one cohort. Remove "
            "them from all but one, or give them distinct ids if they are different people."
        )


def merged_subtypes(cohort: Cohort, merge: Sequence[str] | None) -> tuple[str, ...]:
    """The subtypes that the refit treats as one: by default, the two serous ones."""
    labels = classes_of(cohort).labels
    by_folded = {fold(label): label for label in labels}
    for name in merge or ():
        if fold(name) not in by_folded:
            raise InputError(f"There is no subtype {name!r} to merge. {suggest(name, labels)}")
    wanted = {fold(name) for name in merge or (HIGH_GRADE, LOW_GRADE)}
    found = tuple(label for label in labels if fold(label) in wanted)
    return found if 2 <= len(found) < len(labels) else ()


def with_merged(cohort: Cohort, merged: Sequence[str]) -> Cohort:
    """The cohort with some subtypes as one class."""
    outcome = classes_of(cohort)
    renamed = [" or ".join(merged) if label in merged else label for label in outcome.labels]
    places, labels = pd.factorize(np.array(renamed, dtype=object))
    return replace(cohort, outcome=Classes(places[outcome.codes], tuple(labels), outcome.name))
