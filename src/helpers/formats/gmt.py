"""Gene sets in the GMT format: a line a set, with its name, a description and its genes."""

import csv
import re
import sys
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.formats.files import open_lines


def read_gmt(path: Path | str) -> pd.DataFrame:
    """One row for each `set` and `gene`.

    A set that is named only by an ontology's number, such as GO:0030198, gains its description.
    """
    path = Path(path)
    sets: dict[str, list[str]] = {}
    with open_lines(path) as lines:
        for number, row in enumerate(csv.reader(lines, delimiter="\t"), start=1):
            cells = [cell.strip() for cell in row]
            if not any(cells):
                continue
            if len(cells) < 3 or not cells[0]:
                raise InputError(
                    f"Line {number} of {path} is not a gene set. Each line needs a name, a "
                    "description and then the genes, separated by tabs."
                )
            name, description, *genes = cells
            if re.fullmatch(r"[A-Z]+:\d+", name):
                name = f"{name} {description}".strip()
            if name in sets:
                raise InputError(f"{path} has two sets named {name!r}. Rename or remove one.")
            sets[name] = [sys.intern(gene) for gene in dict.fromkeys(genes) if gene]
    members = [(name, gene) for name, genes in sets.items() for gene in genes]
    if not members:
        raise InputError(f"{path} holds no gene set. Check that it is the right file.")
    return pd.DataFrame(members, columns=["set", "gene"])
