"""Where the table sits in a delimited file or a sheet, and how it writes numbers."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from helpers.errors import InputError
from helpers.formats.cells import fold
from helpers.formats.files import MAX_FEATURES, check_limit, open_lines

SAMPLE_ROWS = 300
_SAMPLE_CHARACTERS = 200_000
_FEWEST_SAMPLE_ROWS = 8
_DELIMITERS = "\t;,| "  # in order of preference; the space is R's write.table

_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    #: A name for every cell of a row; blank where the header has none.
    names: list[str]
    #: How many lines come before the first row of data.
    skip: int
    #: The first rows of data.
    sample: list[list[str]]

    def fewest_rows(self, path: Path) -> int:
        """A cautious estimate from the file's size, for refusing a huge file without reading it."""
        longest = max((len(row) + sum(map(len, row)) for row in self.sample), default=0)
        return path.stat().st_size // (2 * longest + 8) if longest else 0


def find_layout(
    path: Path, *, encoding: str, decimal: str | None = None, header: str | None = None
) -> Layout:
    """Work out the layout from the file's first lines. `header` is a cell of the header row."""
    lines = _first_lines(path, encoding)
    delimiter = _delimiter(lines)
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter)
    rows, line_numbers = [], []
    for row in reader:
        rows.append([cell.strip() for cell in row])
        line_numbers.append(reader.line_num)
    at = find_header(path, rows, header)
    names = rows[at]
    below = [place for place in range(at + 1, len(rows)) if any(rows[place])]
    if len(below) > 1 and any(cell.startswith("CDE_ID:") for cell in rows[below[1]]):
        # A TCGA biotab has three header rows. Its second tells apart names that the first repeats.
        second = zip(names, rows[below[0]], strict=False)
        names = [b if a in names[:place] else a for place, (a, b) in enumerate(second)]
        at = below[1]
    sample = [row for row in rows[at + 1 :] if any(row)]
    names = _fit_to_rows(names, sample)
    check_limit(path, len(names), MAX_FEATURES, "columns")
    decimal = decimal or _decimal_mark(path, sample, delimiter)
    return Layout(delimiter, decimal, names, line_numbers[at], sample)


def find_header(path: Path, rows: Sequence[Sequence[str]], header: str | None) -> int:
    """The position of the header: the first row that is more than a title or a comment."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise InputError(f"{path} is empty.")
    if header is not None:
        for at, row in enumerate(rows):
            if fold(header) in map(fold, row):
                return at
        raise InputError(f"{path} has no column {header!r}. Is it in the format that you named?")
    comment = [bool(row) and row[0].startswith("#") for row in rows]
    widest = max((n for n, skip in zip(filled, comment, strict=True) if not skip), default=0)
    wide = [
        at
        for at, row in enumerate(rows)
        if 2 * filled[at] > widest or (widest == 2 and filled[at] and not row[0])
    ]
    plain = next((at for at in wide if not comment[at]), wide[0])
    # One full row starting with "#" is a header such as "#id"; several are comments.
    above = [at for at in wide if at < plain and len(rows[at]) == len(rows[plain])]
    return above[0] if len(above) == 1 else plain


def _first_lines(path: Path, encoding: str) -> list[str]:
    lines: list[str] = []
    rows = characters = 0
    with open_lines(path, encoding) as source:
        for line in source:
            if "\0" in line:
                raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.")
            lines.append(line)
            rows += bool(line) and not line.startswith(("#", "!"))
            characters += len(line)
            enough = rows >= _FEWEST_SAMPLE_ROWS and characters > _SAMPLE_CHARACTERS
            if enough or rows >= SAMPLE_ROWS or len(lines) >= 100 * SAMPLE_ROWS:
                break
    return lines


def _delimiter(lines: list[str]) -> str:
    """The first delimiter that splits nearly as many lines evenly as any other does."""
    body = [f"{line}\n" for line in lines if line.strip() and not line.startswith(("#", "!"))]
    body = body or lines  # a header such as "#FusionName", and no rows
    even: dict[str, int] = {}
    for delimiter in _DELIMITERS:
        if not any(delimiter in line for line in body):
            continue
        # Unquoted spaces part words far more often than cells.
        if delimiter == " " and (even or not any('" ' in line for line in body)):
            continue
        try:
            widths = Counter(map(len, csv.reader(body, delimiter=delimiter)))
        except csv.Error:  # a wide file, split on the wrong character
            continue
        if agreeing := max((n for width, n in widths.items() if width > 1), default=0):
            even[delimiter] = agreeing
    return next((mark for mark, n in even.items() if 2 * n >= max(even.values())), ",")


def _fit_to_rows(names: list[str], sample: list[list[str]]) -> list[str]:
    width = Counter(map(len, sample)).most_common(1)[0][0] if sample else len(names)
    if width == len(names) + 1:
        # Either every row ends in a delimiter, or R left the row names without a header.
        return ["", *names] if any(row[-1] for row in sample) else [*names, ""]
    return names[:width] if not any(names[width:]) else names


def _decimal_mark(path: Path, sample: list[list[str]], delimiter: str) -> str:
    sure: Counter[str] = Counter()
    doubtful: dict[str, dict[int, str]] = {".": {}, ",": {}}
    whole, fractional = set(), set()
    for row in sample:
        for at, cell in enumerate(row[:2000]):
            if match := _DECIMAL.fullmatch(cell):
                if _COULD_BE_THOUSANDS.fullmatch(cell):
                    doubtful[match[1]][at] = cell
                else:
                    sure[match[1]] += 1
                    fractional.add(at)
            elif cell.strip("0").isdigit():
                whole.add(at)
    # A column written to three decimals throughout would have 35,000 beside 1,250, and not 35.
    mixed = [cell for at, cell in doubtful[","].items() if at in whole and at not in fractional]
    if sure:
        mark = "," if sure[","] > sure["."] else "."
        # Where commas part the cells, another column's "1,2" may be a list.
        unclear = mixed if mark == delimiter else []
    elif delimiter == ";":
        mark, unclear = "," if doubtful[","] else ".", [*doubtful["."].values(), *mixed]
    else:
        return "."
    if unclear:
        raise InputError(
            f"{path}: {unclear[0]!r} could be a decimal or thousands. Save the file as .xlsx or "
            "without thousands separators, or give `decimal` in a cohort file."
        )
    return mark
