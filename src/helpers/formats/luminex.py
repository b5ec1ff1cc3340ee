"""Luminex exports: xPONENT (which INTELLIFLEX also writes) and Bio-Plex Manager.

Each becomes one table with a row for each well and analyte:

    plate, well, sample, analyte
    kind       blank, standard, control or sample
    mfi        median fluorescence intensity, with the background still in it
    beads      how many beads were read; `bead_cv` is their CV in percent
    dilution   what the well's concentration is multiplied by
    expected   a standard's concentration
    reported   the instrument's own concentration; `reported_flag` says if it is
               below, above, extrapolated or an outlier
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError, listing
from helpers.formats.cells import MISSING, NUMBER, fold
from helpers.formats.files import check_limit, open_lines
from helpers.formats.tables import WORKBOOKS, sheet_rows

MAX_LINES = 200_000

COLUMNS = (
    *("plate", "well", "sample", "analyte", "kind", "mfi", "beads", "bead_cv"),
    *("dilution", "expected", "reported", "reported_flag"),
)

Rows = list[list[str]]

_NO_VALUE = {*map(fold, MISSING), "***", "---", "invalid", "none"}
_WELL = re.compile(r"([A-P])0?(\d{1,2})\)?$", re.IGNORECASE)
_XPONENT_KINDS = {
    "blank": r"(background|blank)[ _-]?\d*",
    "standard": r"(standard|std)[ _-]?\d+",
    "control": r"(control|qc)[ _-]?\d+",
}
_BIO_PLEX_KINDS = {"b": "blank", "s": "standard", "es": "standard", "c": "control"}


def read_plate(path: Path | str) -> pd.DataFrame:
    """One export, whose format is told from its content. The plate is named after the file."""
    path = Path(path)
    sheets = [[row for row in rows if any(row)] for rows in _sheets(path)]
    rows = [row for sheet in sheets for row in sheet]
    if any(map(_block_name, rows)):
        wells = _xponent(path, rows)
    elif any(map(_is_bio_plex_header, rows)):
        wells = _bio_plex(path, sheets)
    else:
        raise InputError(
            f"{path} has neither xPONENT's 'DataType:' blocks nor Bio-Plex's columns Type, Well "
            "and FI. Export the plate again in one of those layouts."
        )
    if (repeated := wells.duplicated(["well", "analyte"])).any():
        well, analyte = wells.loc[repeated, ["well", "analyte"]].iloc[0]
        raise InputError(f"{path} lists {analyte!r} twice in well {well}. Export one plate a file.")
    wells["dilution"] = wells["dilution"].fillna(1.0)
    if (wells["dilution"] <= 0).any():
        raise InputError(
            f"{path} has a dilution factor of 0 or less. Write 1 for an undiluted well."
        )
    name = re.sub(r"(\.(csv|tsv|txt|xls[xm]?|ods|gz|xz|bz2))+$", "", path.name, flags=re.IGNORECASE)
    return wells.assign(plate=name)[list(COLUMNS)].reset_index(drop=True)


def _sheets(path: Path) -> Iterable[Rows]:
    if path.suffix.lower() in WORKBOOKS:
        return sheet_rows(path)
    with open_lines(path) as source:
        lines = list(islice(source, MAX_LINES + 1))
        check_limit(path, len(lines), MAX_LINES, "lines")
        # Blocks differ in width, so the delimiter is the one that follows a known label.
        label = re.compile(r'(?:DataType:|\bWell)[" ]*([,;\t|])', re.IGNORECASE)
        delimiter = next((found[1] for line in lines if (found := label.search(line))), ",")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [[cell.strip() for cell in row] for row in reader]
    return [rows if delimiter == "," else _with_decimal_points(path, rows)]


def _with_decimal_points(path: Path, rows: Rows) -> Rows:
    comma = re.compile(r"[<>* -]*\d+,\d+([eE][-+]?\d+)?")
    thousands = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
    cells = [cell for row in rows for cell in row]
    commas = [cell for cell in cells if comma.fullmatch(cell)]
    if not commas:
        return rows
    doubtful = [cell for cell in cells if "." in cell and thousands.fullmatch(cell)]
    if doubtful or all(map(thousands.fullmatch, commas)):
        raise InputError(
            f"{path}: {(doubtful or commas)[0]!r} could be a decimal or thousands. "
            "Use the instrument's own file, or save it without thousands separators."
        )
    return [[c.replace(",", ".") if comma.fullmatch(c) else c for c in row] for row in rows]


def _numbers(path: Path, what: str, cells: pd.Series) -> pd.Series:
    text = cells.fillna("")
    is_number = text.str.fullmatch(NUMBER)
    if stray := [cell for cell in text[~is_number].unique() if fold(cell) not in _NO_VALUE]:
        raise InputError(
            f"{path}: {what} holds {stray[0]!r}, which is not a number. Use the instrument's own "
            "file, or correct or empty the cell."
        )
    return text.where(is_number).astype(float)


def _reported(path: Path, what: str, cells: pd.Series) -> dict[str, pd.Series]:
    """The instrument's concentration, and the flag that its text carries."""
    text = cells.fillna("")
    marks = {"below": "<", "above": ">", "extrapolated": r"^\*[^*]", "outlier": "^---$"}
    flags = np.select([text.str.contains(mark) for mark in marks.values()], list(marks), "")
    bare = text.str.replace(r"(?i)^(OOR)?\s*[<>]\s*(OOR)?|^\*(?!\*)", "", regex=True)
    return {"reported": _numbers(path, what, bare), "reported_flag": pd.Series(flags, text.index)}


def _well(path: Path, location: str) -> str:
    if not (found := _WELL.search(location)):
        raise InputError(f"{path}: {location!r} is not a well, such as A1 or 1(1,A1). Correct it.")
    return f"{found[1].upper()}{found[2]}"


def _block_name(row: list[str]) -> str | None:
    filled = [cell for cell in row[:4] if cell]
    return fold(filled[1]) if len(filled) > 1 and fold(filled[0]) == "datatype:" else None


def _xponent_blocks(rows: Rows) -> dict[str, Rows]:
    blocks: dict[str, Rows] = {}
    block: Rows = []
    margin = 0
    for row in rows:
        if name := _block_name(row):
            margin = [bool(cell) for cell in row].index(True)
            block = blocks.setdefault(name, [])
        elif any("-- CRC --" in cell for cell in row[:4]):
            block = []
        else:
            block.append(row[margin:])
    return blocks


def _block_table(path: Path, name: str, rows: Rows) -> pd.DataFrame:
    """A block's cells under its header, indexed by its first column."""
    header, *body = rows or [[""]]
    width = max((at for at, cell in enumerate(header, 1) if cell), default=1)
    for row in body:
        # Any well's row ends in its Total Events, so a shorter one has lost values.
        short = fold(header[0]) == "location" and len(row) < width - 1
        if short or any(row[width:]):
            raise InputError(
                f"{path}: in the {name} block, row {row[0]!r} has {len(row)} cells and the header "
                f"has {width}. The file is cut short or edited: export it again."
            )
    table = pd.DataFrame([(row + [""] * width)[:width] for row in body], columns=header[:width])
    table = table.set_index(header[0])
    if table.index.has_duplicates or table.columns.has_duplicates:
        repeated = [
            *table.index[table.index.duplicated()],
            *table.columns[table.columns.duplicated()],
        ]
        raise InputError(f"{path}: the {name} block repeats {listing(repeated)}. Keep one of each.")
    return table


def _xponent(path: Path, rows: Rows) -> pd.DataFrame:
    blocks = _xponent_blocks(rows)
    median = _block_table(path, "Median", blocks.get("median", []))
    if median.empty or fold(median.columns[0]) != "sample":
        raise InputError(f"{path} has no Median block of samples. Export it with Median and Count.")
    analytes = [name for name in median.columns[1:] if fold(name) not in ("total events", "notes")]
    samples = median.iloc[:, 0]
    wells = pd.DataFrame(
        {
            "well": np.repeat([_well(path, place) for place in median.index], len(analytes)),
            "sample": np.repeat(samples.to_numpy(), len(analytes)),
            "analyte": analytes * len(median),
        }
    )

    def cells(name: str, keys: Iterable[str], columns: list[str], whole: bool = True) -> pd.Series:
        """A block's text in the order of `wells`; empty if the export lacks the block."""
        table = _block_table(path, name, blocks.get(fold(name), []))
        table = table.rename(index=fold, columns=fold)
        found = table.reindex(index=map(fold, keys), columns=list(map(fold, columns)))
        if whole and fold(name) in blocks and found.isna().any(axis=None):
            raise InputError(
                f"{path}: the {name} block lacks wells or analytes that the Median block has. "
                "The file is cut short or edited: export it again."
            )
        return pd.Series(found.to_numpy(object).ravel()).where(pd.notna, "")

    for column, name in (("mfi", "Median"), ("beads", "Count"), ("bead_cv", "%CV")):
        wells[column] = _numbers(path, f"the {name} block", cells(name, median.index, analytes))
    dilutions = cells("Dilution Factor", median.index, ["Dilution Factor"] * len(analytes))
    expected = cells("Standard Expected Concentration", samples, analytes, whole=False)
    wells["dilution"] = _numbers(path, "the Dilution Factor block", dilutions)
    wells["expected"] = _numbers(path, "the Standard Expected Concentration block", expected)
    named = [wells["sample"].str.fullmatch(name, case=False) for name in _XPONENT_KINDS.values()]
    wells["kind"] = np.select(named, list(_XPONENT_KINDS), "sample")
    wells.loc[wells["expected"] > 0, "kind"] = "standard"
    wells["sample"] = wells["sample"].where(wells["sample"] != "", wells["well"])
    results = cells("Result", median.index, analytes, whole=False)
    return wells.assign(**_reported(path, "the Result block", results))


def _is_bio_plex_header(row: list[str]) -> bool:
    return {"type", "well", "fi"} <= set(map(fold, row))


def _bio_plex_records(sheet: Rows) -> Iterator[dict[str, str]]:
    header: list[str] = []
    analyte = ""
    for row in sheet:
        if fold(row[0]).startswith("analyte:"):
            analyte = row[0].partition(":")[2].strip()
        elif _is_bio_plex_header(row):
            header = list(map(fold, row))
        elif (record := dict(zip(header, row, strict=False))).get("well") and record["type"]:
            yield record | {"analyte": record.get("analyte") or analyte}


def _bio_plex(path: Path, sheets: list[Rows]) -> pd.DataFrame:
    columns = ["analyte", "type", "well", "description", "fi", "obs conc", "exp conc"]
    records = [record for sheet in sheets for record in _bio_plex_records(sheet)]
    table = pd.DataFrame(records, columns=[*columns, "dilution", "bead count"], dtype=object)
    # An export may also hold a row for each set of replicates, whose Well reads "A1,B1".
    table = table[table["well"].map(lambda well: "," not in well).astype(bool)]
    table = table.where(table.notna(), "")
    if table.empty or (table["analyte"] == "").any():
        raise InputError(
            f"{path} has no row for each well and analyte. Export it with replicates expanded, "
            "in the single-analyte layout."
        )
    kind = table["type"].str.lower().str.rstrip("0123456789").map(_BIO_PLEX_KINDS.get)
    kind = kind.where(kind.notna(), "sample")
    described = kind.isin(["sample", "control"]) & (table["description"] != "")
    expected = _numbers(path, "column 'Exp Conc'", table["exp conc"])
    wells = {
        "well": [_well(path, well) for well in table["well"]],
        "sample": table["description"].where(described, table["type"]),
        # The number in brackets is the bead region, which differs between kits.
        "analyte": table["analyte"].str.replace(r"\s*\(\d+\)$", "", regex=True),
        "kind": kind,
        "mfi": _numbers(path, "column 'FI'", table["fi"]),
        "beads": _numbers(path, "column 'Bead Count'", table["bead count"]),
        "bead_cv": np.nan,  # Bio-Plex's %CV is that of replicate wells
        "dilution": _numbers(path, "column 'Dilution'", table["dilution"]),
        "expected": expected.where(kind == "standard"),
    }
    return pd.DataFrame(wells | _reported(path, "column 'Obs Conc'", table["obs conc"]))
