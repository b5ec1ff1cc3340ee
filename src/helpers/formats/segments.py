"""Copy-number segments, as CBS, DNAcopy, the GDC and cBioPortal write them."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError, listing
from helpers.formats.cells import as_numbers, as_text
from helpers.formats.tables import read_table

#: The headers in use for each field, in lower case and without punctuation.
_PLACE = {
    "chromosome": ("chromosome", "chrom", "chr", "seqname", "seqnames"),
    "start": ("start", "locstart", "startposition", "chromstart"),
    "end": ("end", "locend", "endposition", "chromend"),
}
_SEGMENT = {
    "sample": ("sample", "id", "sampleid", "gdcaliquot", "aliquot", "patient", "patientid"),
    **_PLACE,
    "value": ("segmentmean", "segmean", "log2", "value"),
}
_GENE = {"gene": ("gene", "symbol", "genename", "hugosymbol", "geneid", "name", "id"), **_PLACE}
_CHROMOSOME_SPAN = 2**32


def read_segments(path: Path | str) -> pd.DataFrame:
    """One row a segment: `sample`, `chromosome`, `start`, `end`, `value`."""
    return _intervals(path, _SEGMENT).dropna(subset="value")


def read_gene_positions(path: Path | str) -> pd.DataFrame:
    """One row a gene: `gene`, `chromosome`, `start`, `end`."""
    return _intervals(path, _GENE)


def _intervals(path: Path | str, fields: Mapping[str, tuple[str, ...]]) -> pd.DataFrame:
    first = next(iter(fields))
    table = read_table(path, text=lambda header: _bare(header) in fields[first])
    headers = {_bare(name): name for name in table}
    found = {}
    for field, spellings in fields.items():
        name = next((headers[spelling] for spelling in spellings if spelling in headers), None)
        if name is None:
            raise InputError(f"{path} needs a column called one of {listing(spellings)}.")
        found[field] = (
            table[name] if field in (first, "chromosome") else as_numbers(table[name], path)
        )
    found["chromosome"] = _chromosomes(found["chromosome"])
    intervals = pd.DataFrame(found)
    faulty = intervals[[first, *_PLACE]].isna().any(axis=1) | (found["end"] < found["start"])
    if faulty.any():
        raise InputError(
            f"{path}: a row of {found[first][faulty].iloc[0]!r} lacks a name or a position, or "
            "ends before it starts. Correct or remove it."
        )
    return intervals


def _bare(header: str) -> str:
    return re.sub(r"[\W_]", "", header).lower()


def _chromosomes(column: pd.Series) -> pd.Series:
    written = column.dropna().drop_duplicates()
    bare = as_text(written).map(lambda name: name.upper().removeprefix("CHR"))
    return column.map(dict(zip(written, bare.replace({"23": "X", "24": "Y"}), strict=True)))


def segments_to_genes(segments: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """Samples × genes: the mean of the segments over each gene, weighted by the bases they share.

    Positions are 1-based and inclusive, and must be on one genome build. A gene that no segment
    of a sample touches is NaN there.
    """
    chromosomes = pd.Index(pd.concat([segments["chromosome"], genes["chromosome"]]).unique())

    def on_one_axis(intervals: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        offset = chromosomes.get_indexer(intervals["chromosome"]) * _CHROMOSOME_SPAN
        return offset + intervals["start"].to_numpy(), offset + intervals["end"].to_numpy() + 1

    gene_start, gene_stop = on_one_axis(genes)
    rows = {}
    for sample, own in segments.groupby("sample"):
        start, stop = on_one_axis(own)
        order = np.lexsort((stop, start))
        start, stop, value = start[order], stop[order], own["value"].to_numpy()[order]
        # Some callers start a segment on the base where the last one ended.
        if (start[1:] < stop[:-1] - 1).any():
            raise InputError(f"Segments of {sample!r} overlap. Keep one segmentation a sample.")
        stop[:-1] = np.minimum(stop[:-1], start[1:])
        first = np.searchsorted(stop, gene_start, side="right")
        count = np.maximum(np.searchsorted(start, gene_stop) - first, 0)
        gene = np.repeat(np.arange(len(genes)), count)
        segment = first[gene] + np.arange(len(gene)) - (count.cumsum() - count)[gene]
        shared = np.minimum(stop[segment], gene_stop[gene])
        shared -= np.maximum(start[segment], gene_start[gene])
        covered = np.bincount(gene, shared, len(genes))
        # Weights first, so that genes within one segment get exactly its value.
        means = np.bincount(gene, shared / covered[gene] * value[segment], len(genes))
        rows[sample] = np.where(covered > 0, means, np.nan)
    return pd.DataFrame(rows, index=genes["gene"].to_numpy()).T
