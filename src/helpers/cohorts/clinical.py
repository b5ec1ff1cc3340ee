"""The clinical table that a study sees: its columns renamed, typed and thinned out."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from helpers.cohorts.columns import as_dates, as_found, declared
from helpers.cohorts.layers import columns_and_features
from helpers.cohorts.patients import ROW_NAMES
from helpers.cohorts.schema import CohortSection
from helpers.errors import InputError, listing, suggest
from helpers.formats.cells import as_levels, find_column, fold

Value = TypeVar("Value")

#: Keys of the cohort file that mean the same as a study's role of that name. Not so `site`,
#: which in a study may be the site of the tumour.
_ALSO_ROLES = ("batch", "date")


class Vocabulary:
    """Finds the columns that a cohort file speaks of, by their headers or their roles.

    A role whose description says "optional" may go unmentioned. A validation cohort may lack
    a column that is named only for `development`.
    """

    def __init__(
        self,
        section: CohortSection,
        headers: Iterable[str],
        roles: Mapping[str, str],
        development: CohortSection | None = None,
    ) -> None:
        self._headers, self._source = list(headers), section.clinical.file
        self._folded = {fold(header) for header in self._headers}
        given = {
            key: name for key in _ALSO_ROLES if key in roles and (name := getattr(section, key))
        }
        given_roles: dict[str, str | None] = {**given, **section.roles}
        self._optional: set[str | None] = {
            role for role in roles if "optional" in roles[role].lower() and role not in given_roles
        }
        if development is not None:
            self._optional |= {*roles, *_mentioned(development)}
        #: Role → header.
        self.roles: dict[str, str] = {}
        found = {}
        for role in {**roles, **given_roles}:
            if roles and role not in roles:
                hint = suggest(role, roles)
                raise InputError(f"Under 'roles', the study has no {role!r}. {hint}")
            if role not in {*given_roles, *self._optional} and fold(role) not in self._folded:
                raise InputError(
                    f"The study needs {role!r} ({roles[role].rstrip('.')}). Under 'roles', write "
                    f"`{role}: YOUR COLUMN`, or `{role}: null` if it was not recorded."
                )
            if (header := given_roles.get(role, role)) and (column := self.find(header, "roles")):
                found[role] = column
        self.roles = found
        self.absent = [role for role in roles if role not in found]
        self.unrecorded = {role for role, header in section.roles.items() if header is None}

    def find(self, name: str, key: str) -> str | None:
        if name in self.roles:
            return self.roles[name]
        if name in self._optional and fold(name) not in self._folded:
            return None
        return find_column(self._headers, name, f"Under {key!r}, {self._source}")

    def find_all(self, names: Iterable[str], key: str) -> list[str]:
        return [column for name in names if (column := self.find(name, key))]

    def rekeyed(self, by_name: Mapping[str, Value], key: str) -> dict[str, Value]:
        return {column: held for name, held in by_name.items() if (column := self.find(name, key))}


def _mentioned(section: CohortSection) -> set[str | None]:
    design = (section.batch, section.site, section.date)
    named = (section.roles, section.roles.values(), section.types, section.levels)
    return set().union(design, *named, section.drop, section.allow)


@dataclass(frozen=True)
class Clinical:
    table: pd.DataFrame
    design: dict[str, str]
    allowed: tuple[str, ...]
    notes: list[str]
    #: The headers of the columns that the user gave a part or allowed.
    explained: list[str]
    gathered: dict[str, dict[str, str]]


def tidy_clinical(
    table: pd.DataFrame,
    section: CohortSection,
    words: Vocabulary,
    *,
    outcome_columns: Collection[str],
) -> Clinical:
    """Numbers become floats and text becomes categories, unless the cohort file says otherwise."""
    source, headers = section.clinical.file, table.columns
    named = {key: name for key in ("batch", "site", "date") if (name := getattr(section, key))}
    design = {key: column for key, name in named.items() if (column := words.find(name, key))}
    design = {key: words.roles[key] for key in _ALSO_ROLES if key in words.roles} | design
    wanted = {*words.roles.values(), *design.values()}
    if used := [role for role, column in words.roles.items() if column in outcome_columns]:
        raise InputError(f"Under 'roles', {used[0]!r} is the outcome's own column. Name another.")
    in_layers = [name for layer in section.layers.values() for name in layer.columns]
    unwanted = {*outcome_columns, *words.find_all(section.drop, "drop")}
    unwanted |= {*words.find_all(in_layers, "layers")} - wanted
    if clash := wanted & unwanted:
        raise InputError(f"{listing(clash)} cannot be both used and dropped. Choose one.")
    # A column that only shares its name with a role must not pass for it.
    shadowed = [
        name for name in table if name not in wanted and name in {*words.roles, *words.unrecorded}
    ]
    types, levels = words.rekeyed(section.types, "types"), words.rekeyed(section.levels, "levels")
    typed = declared(table, types, levels, date_format=section.date_format, source=source)
    columns, features = columns_and_features(section.allow, section.layers)
    allowed = words.find_all(columns, "allow") + features
    unfit = [
        n for n in _never_predictors(table, section) if n not in {*wanted, *unwanted, *allowed}
    ]
    table = table.drop(columns=[*unwanted, *shadowed, *unfit])
    empty = [name for name in table.columns[table.isna().all()] if name not in {*wanted, *typed}]
    table = table.drop(columns=empty)
    for key, name in design.items():
        if name not in typed:
            typed[name] = _dates(table[name], section) if key == "date" else as_levels(table[name])
    for name in table.select_dtypes(object).columns.difference(list(typed), sort=False):
        typed[name] = as_found(table[name], source)
    for name in table.columns.intersection(list(typed)):
        table[name] = typed[name]

    first_role = {column: role for role, column in reversed(words.roles.items())}
    renamed = table.rename(columns=first_role)
    for role, column in words.roles.items():
        renamed[role] = table[column]  # one column may play several roles
    notes = [f"Left out empty columns: {listing(empty, limit=5)}."] if empty else []
    if unfit:
        notes.append(f"Left out row numbers or other endpoints: {listing(unfit)}.")
    if words.absent:
        notes.append(f"Not recorded: {listing(words.absent)}.")
    return Clinical(
        renamed,
        {key: first_role.get(column, column) for key, column in design.items()},
        tuple(first_role.get(column, column) for column in allowed),
        notes,
        list(headers.intersection([*wanted, *allowed])),
        {
            name: {value: level for level, values in levels[header].items() for value in values}
            for name in renamed
            if (header := words.roles.get(name, name)) in levels
        },
    )


def _never_predictors(table: pd.DataFrame, section: CohortSection) -> list[str]:
    """Row numbers, which follow the outcome in a sorted table, and cBioPortal's endpoints."""
    names = [name for name in ROW_NAMES if name in table]
    if section.clinical.format == "cbioportal":
        for stem in (name[:-7] for name in table if name.endswith("_STATUS")):
            if f"{stem}_MONTHS" in table:
                names += [f"{stem}_STATUS", f"{stem}_MONTHS"]
    return names


def _dates(column: pd.Series, section: CohortSection) -> pd.Series:
    """Dates, or plain years, which order patients well enough."""
    if column.dtype == float and column.dropna().between(1900, 2200).all():
        return column
    return as_dates(column, section.date_format, section.clinical.file)
