"""Read counts from featureCounts, DEXSeq, HTSeq and the GDC's STAR workflow."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from helpers.errors import InputError
from helpers.formats.cells import NUMBER, as_numbers, find_column, fold, not_a_number
from helpers.formats.files import MAX_FEATURES, check_limit, open_lines
from helpers.formats.matrices import Matrix
from helpers.formats.tables import read_table

_ALIGNMENT_SUFFIX = re.compile(
    r"([._-]?(Aligned|sortedByCoord|out|sorted|markdup))*\.(bam|sam|cram)$", re.IGNORECASE
)
_COUNT = re.compile(NUMBER)


def read_featurecounts(path: Path | str) -> Matrix:
    """A featureCounts table, with each gene's `length`. Samples are named after their BAM files."""
    table = read_table(path, id="Geneid", header="Geneid")
    length = find_column(table.columns, "Length", path)
    rest = [name for name in table if fold(name) not in ("chr", "start", "end", "strand", "length")]
    # --extraAttributes adds columns of text.
    files = [name for name in rest if _ALIGNMENT_SUFFIX.search(name)] or rest
    counts = pd.DataFrame({name: as_numbers(table[name], path) for name in files}, table.index)
    lengths = as_numbers(table[length], path).to_frame("length")
    return Matrix(counts.T.set_axis(_sample_names(files)), lengths)


def _sample_names(files: Sequence[str]) -> list[str]:
    """The last part of the paths that tells them all apart, such as a folder for each sample."""
    parts = [PurePosixPath(_ALIGNMENT_SUFFIX.sub("", name)).parts for name in files]
    for depth in range(1, min(map(len, parts), default=0) + 1):
        names = [path[-depth] for path in parts]
        if len(set(names)) == len(names):
            return names
    return list(files)


def read_two_column_counts(path: Path | str, *, sample: str) -> Matrix:
    """One sample's headerless list from DEXSeq or HTSeq, without its closing `_` counters."""
    path = Path(path)
    names, counts = [], []
    with open_lines(path) as lines:
        for line in lines:
            cells = line.replace('"', "").split()
            if not cells or cells[0].startswith(("_", "#")):
                continue
            if len(cells) != 2:
                raise InputError(
                    f"{path}: the line {line[:40]!r} is not a name and a count, parted by a tab."
                )
            if not _COUNT.fullmatch(cells[1]):
                raise InputError(not_a_number(path, 2, cells[1]))
            names.append(cells[0])
            counts.append(float(cells[1]))
            check_limit(path, len(names), MAX_FEATURES, "rows")
    if not names:
        raise InputError(f"{path} holds no counts.")
    return Matrix(pd.Series(counts, names).to_frame(sample).T)


def read_gdc_star(path: Path | str, *, sample: str, column: str = "unstranded") -> Matrix:
    """One sample's `augmented_star_gene_counts.tsv`, with each gene's `symbol` and `biotype`.

    `column` may also be a stranded count, `tpm_unstranded` or `fpkm_unstranded`.
    """
    columns = ["gene_id", "gene_name", "gene_type", column]
    table = read_table(path, id="gene_id", columns=columns, header="gene_id")
    genes = table[~table.index.str.startswith("N_", na=True)]  # N_unmapped and the like
    described = genes[["gene_name", "gene_type"]].set_axis(["symbol", "biotype"], axis=1)
    return Matrix(as_numbers(genes[column], path).to_frame(sample).T, described)
