"""The files that a cohort file names."""

from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from helpers.cohorts.columns import declared
from helpers.cohorts.samples import SampleSheet
from helpers.cohorts.schema import ISO_DATES, FileSection, SamplesSection, TableSection
from helpers.errors import InputError
from helpers.formats.cbioportal import Portal, open_portal
from helpers.formats.cells import find_column
from helpers.formats.tables import read_table


class UserFiles(ExitStack):
    """Finds files from the cohort file's folder, remembers them, and unpacks an archive once."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.used: dict[Path, None] = {}
        self._portals: dict[str, Portal] = {}

    def path(self, name: str) -> Path:
        path = self._locate(name)
        inside = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
        self.used |= dict.fromkeys(file for file in inside if file.is_file())
        return path

    def by_sample(self, pattern: str) -> dict[str, Path]:
        """The files that fit a pattern, each under the text that its first `*` stands for."""
        parts = self._locate(pattern).parts
        at = next(at for at, part in enumerate(parts) if "*" in part)
        before, *_, after = parts[at].split("*")
        found: dict[str, Path] = {}
        for path in sorted(Path(*parts[:at]).glob(str(Path(*parts[at:])))):
            if path.is_file() and not path.name.startswith("."):
                sample = path.parts[at].removeprefix(before).removesuffix(after)
                if found.setdefault(sample, path) != path:
                    raise InputError(f"{found[sample]} and {path} both fit {pattern!r}. Narrow it.")
        if not found:
            raise InputError(f"No file in {self.folder} fits {pattern!r}. Check the pattern.")
        self.used |= dict.fromkeys(found.values())
        return found

    def portal(self, name: str) -> Portal:
        if name not in self._portals:
            self._portals[name] = self.enter_context(open_portal(self.path(name)))
        return self._portals[name]

    def table(
        self, section: TableSection, *, id: str | int | None, date_format: str = ISO_DATES
    ) -> pd.DataFrame:
        """A table with its declared types and levels; other text stays text."""
        path = self.path(section.file)
        text = [name for name, kind in section.types.items() if kind == "text"]
        table = read_table(path, id=id, text=text, **section.options)
        typed = declared(table, section.types, section.levels, date_format=date_format, source=path)
        for name, column in typed.items():
            table[name] = column
        return table

    def first_column(self, section: FileSection) -> list[str]:
        table = read_table(self.path(section.file), id=0, **section.options)
        return list(table.index.dropna())

    def sample_sheet(self, section: SamplesSection, clinical: pd.DataFrame) -> SampleSheet:
        if section.file:
            source: object = self.path(section.file)
            table = read_table(self.path(section.file), text=True, **section.options)
            patients = table[find_column(table.columns, section.patient or "", source)]
        else:
            source, table, patients = "The clinical table", clinical, clinical.index.to_series()
        samples = table[find_column(table.columns, section.sample, source)]
        types = table[find_column(table.columns, section.type, source)] if section.type else None
        return SampleSheet.of(samples, patients, types, source)

    def _locate(self, name: str) -> Path:
        return self.folder / Path(name.replace("\\", "/")).expanduser()


def portal_sheet(portal: Portal) -> SampleSheet:
    samples = portal.samples()
    return SampleSheet.of(
        samples["SAMPLE_ID"], samples["PATIENT_ID"], samples.get("SAMPLE_TYPE"), portal.source
    )
