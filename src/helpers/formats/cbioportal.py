"""A cBioPortal study: a folder of data files, each described by a `meta_*.txt` file."""

import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError, suggest
from helpers.formats.archives import unpack
from helpers.formats.cells import as_numbers
from helpers.formats.files import open_lines
from helpers.formats.matrices import Matrix, read_matrix
from helpers.formats.mutations import mutated_genes, presence, read_maf
from helpers.formats.tables import read_table


@dataclass(frozen=True)
class Portal:
    """An open study."""

    #: The folder or archive that the user named.
    source: Path
    folder: Path
    metas: tuple[Mapping[str, str], ...]

    @property
    def profiles(self) -> dict[str, Mapping[str, str]]:
        """The molecular profiles, by `stable_id`."""
        return {meta["stable_id"]: meta for meta in self.metas if "stable_id" in meta}

    def samples(self, missing: Collection[str] = ()) -> pd.DataFrame:
        """One row a sample, with `SAMPLE_ID` and `PATIENT_ID`."""
        path = self._file_of("SAMPLE_ATTRIBUTES")
        if path is None:
            raise InputError(f"{self.source} has no table of samples (SAMPLE_ATTRIBUTES).")
        return read_table(path, header="SAMPLE_ID", text=["PATIENT_ID"], missing=missing)

    def patients(self, missing: Collection[str] = ()) -> pd.DataFrame:
        """One row a patient, with `PATIENT_ID`."""
        if path := self._file_of("PATIENT_ATTRIBUTES"):
            return read_table(path, header="PATIENT_ID", missing=missing)
        return self.samples()[["PATIENT_ID"]].drop_duplicates()

    def profile(self, name: str) -> Matrix:
        """Samples × features. Mutations and structural variants are 1 if present, else 0."""
        if name not in self.profiles:
            raise InputError(
                f"{self.source} has no profile {name!r}. {suggest(name, self.profiles)}"
            )
        meta = self.profiles[name]
        path, datatype = self._data_file(meta), meta.get("datatype")
        if datatype == "MAF":
            return Matrix(self._mutations(path, name))
        if datatype == "SV":
            return Matrix(self._structural_variants(path))
        if datatype == "DISCRETE_LONG":
            return Matrix(_long_copy_number(path))
        matrix = read_matrix(path)
        if matrix.features is None or "Entrez_Gene_Id" not in matrix.features:
            return matrix
        symbols = matrix.values.columns
        names = symbols.where(symbols != "", matrix.features["Entrez_Gene_Id"].fillna(""))
        return Matrix(matrix.values.set_axis(names, axis=1), matrix.features.set_axis(names))

    def _mutations(self, path: Path, name: str) -> pd.DataFrame:
        variants = read_maf(path)
        mutated = mutated_genes(variants, assayed=self._case_list("_sequenced"))
        if (matrix_file := self._file_of("GENE_PANEL_MATRIX")) is None:
            return mutated
        panels = read_table(matrix_file, id=0, text=True).get(name, pd.Series()).dropna()
        if panels.nunique() > 1:
            # A study does not list its panels' genes. A gene in which no sample of a panel has
            # any variant may be off that panel, and so is not known to be wild type.
            seen = variants["gene"].groupby(variants["sample"].map(panels)).unique()
            for panel, samples in panels.groupby(panels).groups.items():
                unseen = ~mutated.columns.isin(seen.get(panel, []))
                mutated.loc[mutated.index.isin(samples), unseen] = np.nan
        return mutated

    def _structural_variants(self, path: Path) -> pd.DataFrame:
        columns = ["Sample_Id", "Site1_Hugo_Symbol", "Site2_Hugo_Symbol"]
        calls = read_table(path, columns=columns, text=True).dropna(subset="Sample_Id")
        samples, left, right = (calls[column].fillna("") for column in columns)
        return presence(samples, left + "--" + right, {*samples, *self._case_list("_sv")})

    def _case_list(self, suffix: str) -> list[str]:
        for path in sorted(self.folder.glob("case_lists/[!.]*.txt")):
            fields = _read_meta(path)
            if fields.get("stable_id", "").endswith(suffix):
                return re.findall(r"[^\t ]+", fields.get("case_list_ids", ""))
        return []

    def _file_of(self, datatype: str) -> Path | None:
        meta = next((meta for meta in self.metas if meta.get("datatype") == datatype), None)
        return None if meta is None else self._data_file(meta)

    def _data_file(self, meta: Mapping[str, str]) -> Path:
        name = meta.get("data_filename", "")
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(f"{self.source} names {name!r}, which lies outside its folder.")
        if not path.is_file():
            raise InputError(f"{self.source} lacks its file {name!r}. Download the study again.")
        return path


@contextmanager
def open_portal(path: Path | str) -> Iterator[Portal]:
    """Open a study's folder, or its archive, which is unpacked until the block ends."""
    path = Path(path)
    if path.is_dir():
        yield _find_study(path, path)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            unpack(path, Path(scratch))
            yield _find_study(path, Path(scratch))


def _find_study(source: Path, top: Path) -> Portal:
    found = [*top.glob("meta_study.txt")] or [*top.glob("*/meta_study.txt")]
    if len(found) != 1:
        raise InputError(
            f"{source} holds {len(found)} files called meta_study.txt. Name the folder or archive "
            "of one cBioPortal study."
        )
    folder = found[0].parent
    return Portal(source, folder, tuple(map(_read_meta, sorted(folder.glob("meta*.txt")))))


def _read_meta(path: Path) -> dict[str, str]:
    with open_lines(path) as lines:
        fields = (line.partition(":") for line in lines)
        return {key.strip(): value.strip() for key, colon, value in fields if colon}


def _long_copy_number(path: Path) -> pd.DataFrame:
    calls = read_table(path, columns=["Sample_Id", "Hugo_Symbol", "Value"], text=["Hugo_Symbol"])
    calls["Value"] = as_numbers(calls["Value"], path)
    wide = calls.groupby(["Sample_Id", "Hugo_Symbol"])["Value"].mean().unstack()
    return wide.rename_axis(index=None, columns=None)
