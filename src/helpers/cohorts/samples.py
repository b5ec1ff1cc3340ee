"""One sample for each patient: whose a sample is, and which of several to use."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from helpers.errors import InputError, listing
from helpers.formats import tcga
from helpers.formats.cells import as_text, fold


def id_key(name: str) -> str:
    """What an id keeps when R or a spreadsheet rewrites it: `X007` and `7`, `P.1` and `p-1`."""
    key = re.sub(r"\W", ".", name.casefold())
    return re.sub(r"^0+(?=\d+$)", "", re.sub(r"^x(?=\d)", "", key))


class IdFinder:
    """Finds an id among known ones as it is, or else by a key that only one of them has."""

    def __init__(self, known: Iterable[str]) -> None:
        self._exact = set(known)
        keys = {name: id_key(name) for name in self._exact}
        counts = Counter(keys.values())
        self._by_key = {key: name for name, key in keys.items() if counts[key] == 1}

    def find(self, name: str) -> str | None:
        return name if name in self._exact else self._by_key.get(id_key(name))


@dataclass(frozen=True)
class SampleSheet:
    """The patient of each sample, and its type where that is known."""

    patients: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, samples: pd.Series, patients: pd.Series, types: pd.Series | None, source: object
    ) -> "SampleSheet":
        pairs = pd.DataFrame({"sample": as_text(samples), "patient": as_text(patients)})
        pairs = pairs.dropna().drop_duplicates()
        if len(shared := pairs["sample"][pairs["sample"].duplicated()]):
            raise InputError(f"{source} gives sample {shared.iloc[0]!r} to several patients.")
        known = {} if types is None else as_text(types).set_axis(as_text(samples)).dropna()
        return cls(dict(zip(pairs["sample"], pairs["patient"], strict=True)), dict(known))


@dataclass(frozen=True)
class Choice:
    #: Patient → the position of their sample.
    rows: dict[str, int]
    notes: list[str]


class SampleMatcher:
    """Matches sample names to patients: by the sheet, else by id, else by TCGA barcode.

    Only samples of the wanted types are used, by default primary tumours and samples of unknown
    type. Of several, a patient keeps the first by name.
    """

    def __init__(self, patients: Iterable[str], sheet: SampleSheet, types: Sequence[str]) -> None:
        self._patients, self._listed = IdFinder(patients), IdFinder(sheet.patients)
        self._sheet, self._types = sheet, {fold(kind) for kind in types}

    def patient_of(self, name: str) -> str | None:
        if self._sheet.patients:
            listed = self._listed.find(name)
            name = self._sheet.patients[listed] if listed else tcga.patient_of(name)
        return self._patients.find(name) or self._patients.find(tcga.patient_of(name))

    def choose(self, names: Sequence[str]) -> Choice:
        rows: dict[str, int] = {}
        left_out: dict[str, list[str]] = {}
        # A name spelt exactly as the patient's id comes before one that only resembles it.
        owners = [self.patient_of(name) for name in names]
        for at in sorted(range(len(names)), key=lambda at: (names[at] != owners[at], names[at])):
            name, patient = names[at], owners[at]
            if patient is None:
                reason = "of no patient in the cohort"
            elif not self._is_wanted(name):
                reason = "of other types" if self._types else "that are not primary tumours"
            elif rows.setdefault(patient, at) != at:
                reason = "whose patient has one earlier by name"
            else:
                continue
            left_out.setdefault(reason, []).append(name)
        notes = [
            f"Left out samples {reason}: {listing(held, limit=3)}."
            for reason, held in left_out.items()
        ]
        return Choice(rows, notes)

    def _is_wanted(self, name: str) -> bool:
        stated = self._sheet.types.get(self._listed.find(name) or name)
        code = tcga.sample_type(name)
        if stated is None and code is None:
            return True
        if self._types:
            return not self._types.isdisjoint([fold(stated), code])
        if stated is None:
            return code in tcga.PRIMARY_TYPES
        return fold(stated).startswith("primary") or fold(stated) in ("tumor", "tumour")
