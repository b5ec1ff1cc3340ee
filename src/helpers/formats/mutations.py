"""Lists of somatic variants: MAF, UCSC Xena and ANNOVAR.

Each reader returns one row a variant, with the columns `sample`, `gene`, `effect` (as the file
words it) and `non_silent`, followed by any `extra` columns asked for.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.formats.cells import fold
from helpers.formats.files import ENCODING
from helpers.formats.layout import find_layout
from helpers.formats.tables import read_table

#: Effects that change the protein: MAF's classes, the Sequence Ontology's terms and ANNOVAR's.
NON_SILENT = frozenset(
    """
    missense_mutation nonsense_mutation nonstop_mutation frame_shift_del frame_shift_ins
    in_frame_del in_frame_ins splice_site translation_start_site
    de_novo_start_inframe de_novo_start_outofframe start_codon_snp start_codon_del start_codon_ins
    stop_codon_del stop_codon_ins missense nonsense frameshift
    missense_variant stop_gained stop_lost start_lost frameshift_variant inframe_deletion
    inframe_insertion disruptive_inframe_deletion disruptive_inframe_insertion
    conservative_inframe_deletion conservative_inframe_insertion protein_altering_variant
    splice_acceptor_variant splice_donor_variant transcript_ablation initiator_codon_variant
    nonsynonymous_snv stopgain stoploss startloss stopgain_snv stoploss_snv splicing
    frameshift_deletion frameshift_insertion frameshift_substitution frameshift_block_substitution
    nonframeshift_deletion nonframeshift_insertion nonframeshift_substitution
    nonframeshift_block_substitution
    """.split()  # noqa: SIM905
)


def read_maf(path: Path | str, *, extra: Sequence[str] = ()) -> pd.DataFrame:
    """A Mutation Annotation Format file, from GDC, Firehose, cBioPortal or vcf2maf."""
    return _read(path, ["Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification"], extra)


def read_xena_mutations(path: Path | str, *, extra: Sequence[str] = ()) -> pd.DataFrame:
    """A UCSC Xena list of variants, from any of its hubs."""
    names = find_layout(Path(path), encoding=ENCODING, header="effect").names
    sample = next((name for name in names if fold(name) in ("sample_id", "#sample")), "sample")
    return _read(path, [sample, "gene", "effect"], extra)


def read_annovar(path: Path | str, *, sample: str | None = None) -> pd.DataFrame:
    """A `multianno` table from table_annovar.pl, by its first gene annotation.

    The variants are those of `sample`, or else of the samples named in `Tumor_Sample_Barcode`.
    A variant that falls in several genes gets a row for each.
    """
    path = Path(path)
    names = find_layout(path, encoding=ENCODING).names
    database = next((name[5:] for name in names if name.lower().startswith("func.")), "refGene")
    wanted = [f"{field}.{database}" for field in ("Gene", "Func", "ExonicFunc")]
    owner = ["Tumor_Sample_Barcode"] if sample is None else []
    table = read_table(path, columns=[*wanted, *owner], text=True)
    genes, region, change = (table[name].str.replace("\\x3b", ";") for name in wanted)
    variants = pd.DataFrame(
        {
            "sample": table[owner[0]] if owner else sample,
            "gene": genes.str.split("[;,]").map(lambda g: sorted(set(g)), na_action="ignore"),
            "effect": region.str.cat(change, sep=";").fillna(region),
        }
    )
    return _classified(path, variants.explode("gene", ignore_index=True))


def _read(path: Path | str, names: list[str], extra: Sequence[str]) -> pd.DataFrame:
    table = read_table(path, columns=[*names, *extra], text=names, header=names[-1])
    renamed = table.rename(columns=dict(zip(names, ["sample", "gene", "effect"], strict=True)))
    return _classified(Path(path), renamed)


def _classified(path: Path, variants: pd.DataFrame) -> pd.DataFrame:
    if variants["sample"].isna().any():
        raise InputError(f"{path} has a variant without a sample. Fill in or remove its row.")
    changing = [effect for effect in variants["effect"].dropna().unique() if _is_non_silent(effect)]
    variants.insert(3, "non_silent", variants["effect"].isin(changing))
    return variants


def _is_non_silent(effect: str) -> bool:
    terms = re.split(r"[;,&]", effect.lower())
    return any("_".join(term.split()) in NON_SILENT for term in terms)


def mutated_genes(variants: pd.DataFrame, *, assayed: Collection[str] = ()) -> pd.DataFrame:
    """Samples × genes: 1 where the sample has a non-silent variant, else 0.

    There is a row for each sample with any variant, silent or not, and for each of `assayed`.
    Any other sample may never have been sequenced, so it gets no row.
    """
    hits = variants[variants["non_silent"] & variants["gene"].notna()]
    hits = hits[hits["gene"] != "Unknown"]  # MAF's word for "outside any gene"
    return presence(hits["sample"], hits["gene"], {*variants["sample"], *assayed})


def presence(samples: pd.Series, features: pd.Series, assayed: Iterable[str]) -> pd.DataFrame:
    """Assayed samples × features, both sorted: 1 for each listed pair, else 0."""
    rows = pd.Index(sorted(assayed), dtype=object)
    columns = pd.Index(sorted(features.unique()), dtype=object)
    values = np.zeros((len(rows), len(columns)))
    values[rows.get_indexer(samples), columns.get_indexer(features)] = 1
    return pd.DataFrame(values, index=rows, columns=columns, copy=False)
