"""Reading a layer from the files that a cohort file names, whatever their format."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cohorts.layers import Layer, Scale, unlogged
from helpers.cohorts.samples import SampleMatcher, SampleSheet
from helpers.cohorts.schema import CohortSection, LayerSection, TableSection
from helpers.cohorts.user_files import UserFiles, portal_sheet
from helpers.errors import InputError, listing
from helpers.formats import counts, mutations, segments
from helpers.formats.cells import as_numbers, find_column
from helpers.formats.features import tidy_features, tidy_name
from helpers.formats.files import check_memory
from helpers.formats.fusions import read_star_fusion
from helpers.formats.geo import read_geo_matrix
from helpers.formats.matrices import Matrix, read_matrix
from helpers.formats.vcf import read_vcf

_SCALES: dict[str, Scale] = {
    **dict.fromkeys(("gdc_star", "featurecounts", "htseq", "dexseq"), "counts"),
    **dict.fromkeys(("maf", "xena_mutations", "annovar", "star_fusion"), "binary"),
    "segments": "log2",
    "vcf": "dosage",
}
# Among this many genes, unlogged expression always passes this value and logged never does.
_MANY_FEATURES, _HIGHEST_LOGGED = 1000, 30


def read_layer(
    section: LayerSection, cohort: CohortSection, clinical: pd.DataFrame, files: UserFiles
) -> tuple[Layer, list[str]]:
    """The layer of the patients who index `clinical`, and a sentence for each rule applied."""
    scale = section.scale or _SCALES[section.format]
    notes: list[str] = []
    if section.columns:
        names = [find_column(clinical.columns, n, cohort.clinical.file) for n in section.columns]
        values = pd.DataFrame({n: as_numbers(clinical[n], cohort.clinical.file) for n in names})
        matrix = Matrix(values.dropna(how="all"))
    else:
        matcher = SampleMatcher(
            clinical.index, _sheet(section, cohort, clinical, files), cohort.sample_types
        )
        matrix = _read(section, files, matcher)
        if matrix.left_out:
            notes.append(
                f"Left out columns of text or annotation: {listing(matrix.left_out, limit=5)}. To "
                "use them, code them as numbers or move them to the clinical table."
            )
        matrix, chosen = _one_sample_each(matrix, matcher, clinical.index, section.file)
        notes += chosen
    if section.stored_as:
        matrix = Matrix(unlogged(matrix.values, scale), matrix.features)
    matrix, renamed = tidy_features(matrix, repeats="sum" if scale == "counts" else "mean")
    if matrix.values.empty and scale != "binary":
        raise InputError(f"It has no values under a feature's name. {' '.join(renamed)}")
    _check_not_rescaled(matrix.values.to_numpy(), scale)
    if absent := len(clinical) - len(matrix.values):
        notes.append(f"{absent:,} of {len(clinical):,} patients have no sample: not assayed.")
    features = _annotations(matrix, section.annotations, files)
    return Layer(matrix.values, scale, features, section.stored_as), [*notes, *renamed]


def _sheet(
    section: LayerSection, cohort: CohortSection, clinical: pd.DataFrame, files: UserFiles
) -> SampleSheet:
    if samples := section.samples or cohort.samples:
        return files.sample_sheet(samples, clinical)
    for held in (section, cohort.clinical):
        if held.format == "cbioportal":
            return portal_sheet(files.portal(held.file))
    return SampleSheet()


def _read(section: LayerSection, files: UserFiles, matcher: SampleMatcher) -> Matrix:
    kind = section.format
    if kind == "cbioportal":
        return files.portal(section.file).profile(section.profile or "")
    # A single file goes under the empty name: it says itself which samples it holds.
    is_pattern = "*" in section.file
    paths = files.by_sample(section.file) if is_pattern else {"": files.path(section.file)}
    if _SCALES.get(kind) == "binary":
        return Matrix(_presence(section, paths, files))
    if kind == "segments":
        genes = segments.read_gene_positions(files.path(section.genes or ""))
        pieces = pd.concat(_segments(path, sample) for sample, path in paths.items())
        return Matrix(segments.segments_to_genes(pieces, genes))
    readers: dict[str, Callable[[Path, str], Matrix]] = {
        "matrix": lambda path, _: _oriented(path, section, matcher),
        "geo": lambda path, _: read_geo_matrix(path, encoding=section.encoding),
        "vcf": lambda path, _: read_vcf(path),
        "featurecounts": lambda path, _: counts.read_featurecounts(path),
        "htseq": lambda path, sample: counts.read_two_column_counts(path, sample=sample),
        "dexseq": lambda path, sample: counts.read_two_column_counts(path, sample=sample),
        "gdc_star": lambda path, sample: counts.read_gdc_star(
            path, sample=sample, column=section.column or "unstranded"
        ),
    }
    if not is_pattern:
        return readers[kind](paths[""], paths[""].name.partition(".")[0])
    return _stacked(readers[kind], paths)


def _segments(path: Path, sample: str) -> pd.DataFrame:
    pieces = segments.read_segments(path)
    return pieces.assign(sample=sample) if sample and pieces["sample"].nunique() == 1 else pieces


def _stacked(read: Callable[[Path, str], Matrix], paths: dict[str, Path]) -> Matrix:
    """The samples of several files. A file of one sample gives it the file's name."""
    first, samples, numbers = None, [], bytearray()
    for sample, path in paths.items():
        matrix = read(path, sample)
        first = first or matrix
        values, names = matrix.values, first.values.columns
        if not values.columns.equals(names):
            if (
                len(odd := names.symmetric_difference(values.columns))
                or values.columns.has_duplicates
            ):
                raise InputError(
                    f"{path} and {next(iter(paths.values()))} list different features, such as "
                    f"{listing(odd[:3])}. Process all samples together or with one annotation."
                )
            values = values[names]
        samples += [sample] if len(values) == 1 else list(values.index)
        numbers += values.to_numpy().tobytes()
        check_memory(path, len(numbers))
    assert first is not None
    stacked = np.frombuffer(numbers).reshape(len(samples), -1)
    return replace(first, values=pd.DataFrame(stacked, samples, first.values.columns, copy=False))


def _presence(section: LayerSection, paths: dict[str, Path], files: UserFiles) -> pd.DataFrame:
    # A sample with a file of its own was assayed, even if the file lists nothing.
    assayed = {sample for sample in paths if sample}
    if section.assayed:
        assayed |= {*files.first_column(section.assayed)}
    if section.format == "star_fusion":
        calls = pd.concat(read_star_fusion(path, sample=sample) for sample, path in paths.items())
        return mutations.presence(calls["sample"], calls["fusion"], {*calls["sample"], *assayed})
    if section.format == "annovar":
        lists = [
            mutations.read_annovar(path, sample=sample or None) for sample, path in paths.items()
        ]
    else:
        read = mutations.read_maf if section.format == "maf" else mutations.read_xena_mutations
        lists = [read(path) for path in paths.values()]
        assayed -= {sample for sample, held in zip(paths, lists, strict=True) if len(held)}
    return mutations.mutated_genes(pd.concat(lists), assayed=assayed)


def _oriented(path: Path, section: LayerSection, matcher: SampleMatcher) -> Matrix:
    matrix = read_matrix(path, features_in=section.features_in or "rows", **section.options)
    if matrix.corner and matcher.patient_of(matrix.corner):
        raise InputError(
            f"{path} starts with the sample {matrix.corner!r}. Put the features' names first."
        )
    if section.features_in:
        return matrix
    in_header, in_column = (
        len({*map(matcher.patient_of, names)} - {None}) for names in matrix.values.axes
    )
    if 2 * min(in_header, in_column) > max(in_header, in_column):
        raise InputError(
            f"{path} has patient ids in both its header and its first column. Say "
            "`features_in: rows` or `features_in: columns`."
        )
    if in_column <= in_header:
        return matrix
    return Matrix(
        matrix.values.T, left_out=() if matrix.features is None else (*matrix.features.columns,)
    )


def _one_sample_each(
    matrix: Matrix, matcher: SampleMatcher, patients: pd.Index, source: str
) -> tuple[Matrix, list[str]]:
    choice = matcher.choose(list(matrix.values.index))
    if not choice.rows:
        raise InputError(
            f"{source} has no sample to use for the patients {listing(patients, limit=3)}. "
            f"{' '.join(choice.notes)} Name the samples as the patients, or give `samples` or "
            "`sample_types`."
        )
    assayed = patients[patients.isin(list(choice.rows))]
    values = matrix.values.to_numpy()[[choice.rows[patient] for patient in assayed]]
    chosen = pd.DataFrame(values, assayed, matrix.values.columns, copy=False)
    return Matrix(chosen, matrix.features), choice.notes


def _check_not_rescaled(values: np.ndarray, scale: Scale) -> None:
    """Refuse values that lie within their declared scale's range but are plainly on another."""
    if scale not in ("counts", "linear", "percent") or np.isnan(values).all():
        return
    highest = np.nanmax(values)
    if highest > (1 if scale == "percent" else _HIGHEST_LOGGED) or not (values % 1 > 0).any():
        return
    if scale == "percent":
        raise InputError("No value is above 1, so these are fractions. Say `scale: beta`.")
    if scale == "counts" or values.shape[1] >= _MANY_FEATURES:
        raise InputError(
            f"The values have fractions and reach only {highest:.3g}, so they look logged, not "
            f"{scale!r}. Say `stored_as: log2(x+1)` (as from UCSC Xena), or `scale: log2`."
        )


def _annotations(
    matrix: Matrix, section: TableSection | None, files: UserFiles
) -> pd.DataFrame | None:
    own = matrix.features
    if own is not None:
        own = own.rename(columns=_annotation_name)
        own = own.loc[:, ~own.columns.duplicated()]
        if "length" in own:
            own["length"] = as_numbers(own["length"], "The matrix")
    if section is None:
        return own
    table = files.table(section, id=section.id or 0)
    table = table[table.index.notna()].rename(index=lambda name: tidy_name(name)[0])
    table = table[~table.index.duplicated()]
    if not table.index.isin(matrix.values.columns).any():
        raise InputError(
            f"{section.file} describes {listing(table.index, limit=3)}, but the layer's features "
            f"are {listing(matrix.values.columns, limit=3)}. Name the matching column as its `id`."
        )
    table = table.reindex(matrix.values.columns)
    return table if own is None else table.join(own.drop(columns=table.columns, errors="ignore"))


def _annotation_name(header: str) -> str:
    key = "".join(filter(str.isalpha, header.lower()))
    if key in ("symbol", "genesymbol", "hugosymbol", "genename"):
        return "symbol"
    return "length" if key in ("length", "genelength") else header
