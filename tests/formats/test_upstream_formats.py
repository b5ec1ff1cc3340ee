"""The formats of sequencing pipelines and public repositories. A bar stands for a tab."""

import io
import tarfile
import textwrap
import zipfile

import numpy as np
import pandas as pd
import pytest

from helpers.errors import InputError
from helpers.formats import archives, counts, geo, mutations, segments, tcga
from helpers.formats.cbioportal import open_portal
from helpers.formats.fusions import read_star_fusion
from helpers.formats.vcf import read_vcf


@pytest.fixture
def write(tmp_path):
    def write(text, name="file.txt"):
        (tmp_path / name).write_text(textwrap.dedent(text).replace("|", "\t").replace("¦", "|"))
        return tmp_path / name

    return write


def test_barcodes():
    assert tcga.patient_of("tcga.05.4244.01A.01R") == "TCGA-05-4244"
    assert (tcga.patient_of("P.1"), tcga.sample_type("TCGA-05-4244")) == ("P.1", None)
    barcodes = ["TCGA-05-4244-11A", "TCGA-05-4244-01B", "TCGA-05-4244-01A", "TCGA-05-4249-02A"]
    table = pd.DataFrame({"x": range(4)}, barcodes)
    assert tcga.primary_rows(table)["x"].to_dict() == {"TCGA-05-4244": 2}


def test_biotab_tells_repeated_names_apart_by_its_second_header(write):
    path = write("""\
        bcr_patient_barcode|dx|dx|age
        bcr_patient_barcode|diagnosis|histological_type|age_at_diagnosis
        CDE_ID:1|CDE_ID:2|CDE_ID:3|CDE_ID:
        TCGA-05-4244|LUAD|[Not Available]|70
        """)
    table = tcga.read_biotab(path)
    assert list(table) == ["dx", "histological_type", "age"]
    assert table["age"].to_dict() == {"TCGA-05-4244": 70}


def test_featurecounts_names_samples_by_what_tells_their_files_apart(write):
    path = write("""\
        # Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"
        Geneid|Chr|Start|End|Strand|Length|gene_name|s1/Aligned.out.bam|s2/Aligned.out.bam
        007|1;1|1;50|9;60|+;+|20|TP53|5|6
        """)
    matrix = counts.read_featurecounts(path)
    assert matrix.values.to_dict() == {"007": {"s1": 5, "s2": 6}}
    assert matrix.features["length"].to_dict() == {"007": 20}


def test_dexseq_with_quoted_bins_and_closing_counters(write):
    matrix = counts.read_two_column_counts(write('"G1+G2":"001"|3\n_empty|99\n'), sample="s")
    assert matrix.values.to_dict() == {"G1+G2:001": {"s": 3}}


def test_gdc_star_by_column(write):
    path = write("""\
        # gene-model: GENCODE v36
        gene_id|gene_name|gene_type|unstranded|stranded_first|stranded_second|tpm_unstranded
        N_unmapped|||9|9|9|
        ENSG00000000003.15|TSPAN6|protein_coding|40|21|19|1.5
        """)
    matrix = counts.read_gdc_star(path, sample="s", column="tpm_unstranded")
    assert matrix.values.to_dict() == {"ENSG00000000003.15": {"s": 1.5}}
    assert list(matrix.features["symbol"]) == ["TSPAN6"]


def test_only_variants_that_change_the_protein_mark_a_gene(write):
    path = write("""\
        sample|gene|effect
        A|TP53|splice_region_variant;missense_variant
        A|KRAS|splice_region_variant;synonymous_variant
        B|EGFR|Frame_Shift_Del
        C|TP53|Silent
        """)
    mutated = mutations.mutated_genes(mutations.read_xena_mutations(path))
    assert mutated.to_dict("list") == {"EGFR": [0, 1, 0], "TP53": [1, 0, 0]}


def test_annovar_splits_genes_and_counts_splice_sites(write):
    path = write("""\
        Chr|Func.refGene|Gene.refGene|ExonicFunc.refGene|Tumor_Sample_Barcode
        1|exonic|G1;G2|nonsynonymous SNV|A
        1|splicing|G3|.|A
        1|exonic|G4|synonymous SNV|B
        1|ncRNA_splicing|G5|.|B
        """)
    mutated = mutations.mutated_genes(mutations.read_annovar(path))
    assert mutated.to_dict("list") == {"G1": [1, 0], "G2": [1, 0], "G3": [1, 0]}


def test_merged_fusions_need_their_samples(write):
    header = "#FusionName|JunctionReadCount|SpanningFragCount"
    calls = read_star_fusion(write(f"{header}|Sample\nBCR--ABL1|4|1|007\n"))
    assert calls.iloc[0].tolist() == ["007", "BCR--ABL1", 4, 1]
    with pytest.raises(InputError, match="whose calls"):
        read_star_fusion(write(f"{header}\nBCR--ABL1|4|1\n"))


def test_segments_are_weighted_by_the_bases_they_share_with_a_gene(write):
    found = segments.read_segments(
        write("""\
        Sample|Chromosome|Start|End|Num_Probes|Segment_Mean
        007|1|131|200|9|3
        007|23|1|50|9|-0.7
        007|1|1|110|9|-1
        """)
    )
    text = "gene|chr|start|end\nsplit|chr1|101|160\ngap|chr1|111|130\nonX|chrX|5|9\nfar|chr2|1|9\n"
    genes = segments.read_gene_positions(write(text))
    means = segments.segments_to_genes(found, genes).loc["007"]
    np.testing.assert_array_equal(means, [(10 * -1 + 30 * 3) / 40, np.nan, -0.7, np.nan])
    with pytest.raises(InputError, match="overlap"):
        segments.segments_to_genes(pd.concat([found, found]), genes)


def test_vcf_dosages(write):
    path = write("""\
        ##fileformat=VCFv4.2
        ##contig=<ID=1>
        ##FILTER=<ID=q10,Description="Low quality">
        ##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
        #CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT|A|B|C|D
        1|5|.|C|T,G|.|PASS|.|GT|1¦2|1/1|./1|1
        1|9|.|C|T|.|q10|.|GT|0/1|0/1|0/1|0/1
        """)
    values = read_vcf(path).values
    assert list(values) == ["1:5:C>T", "1:5:C>G"]
    np.testing.assert_array_equal(values.T, [[1, 2, np.nan, 1], [1, 0, np.nan, 0]])
    with pytest.raises(InputError, match="not a valid VCF"):
        read_vcf(write("a,b\n1,2\n"))


SERIES = """\
    !Series_title|"A series"
    !Sample_geo_accession|"GSM1"|"GSM2"
    !Sample_characteristics_ch1|"age: 61"|"stage: II"
    !Sample_characteristics_ch1|"stage: I"|""
    !Sample_characteristics_ch2|"age: 0"|"age: 0"
    !series_matrix_table_begin
    "ID_REF"|"GSM1"|"GSM2"
    "007"|null|2.5
    """


def test_geo_characteristics_go_by_their_labels_and_a_cut_file_is_refused(write):
    path = write(SERIES + "!series_matrix_table_end")
    samples = geo.read_geo_samples(path)
    assert list(samples["stage"]) == ["I", "II"]
    np.testing.assert_array_equal(samples["age"], [61, np.nan])
    np.testing.assert_array_equal(geo.read_geo_matrix(path).values["007"], [np.nan, 2.5])
    with pytest.raises(InputError, match="cut short"):
        geo.read_geo_matrix(write(SERIES))


def test_cbioportal_profiles(write, tmp_path):
    write("name: A study", "meta_study.txt")
    profiles = {
        "gistic": ("DISCRETE_LONG", "Hugo_Symbol|Sample_Id|Value\nMYC|A|2\nRB1|B|-1\n"),
        "mrna": ("CONTINUOUS", "Hugo_Symbol|Entrez_Gene_Id|A\nMYC|4609|1\n|7157|2\n"),
        "sv": ("SV", "Sample_Id|Site1_Hugo_Symbol|Site2_Hugo_Symbol\nA|EML4|ALK\n"),
        "mutations": (
            "MAF",
            "Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode\n"
            "TP53|Splice_Site|A\nKRAS|Splice_Site|A\nTP53|Silent|B\n",
        ),
        "panels": ("GENE_PANEL_MATRIX", "SAMPLE_ID|mutations\nA|large\nB|small\n"),
    }
    for name, (datatype, text) in profiles.items():
        write(text, f"{name}.txt")
        write(
            f"stable_id: {name}\ndatatype: {datatype}\ndata_filename: {name}.txt",
            f"meta_{name}.txt",
        )
    write("stable_id: outside\ndata_filename: ../other.txt", "meta_outside.txt")
    with open_portal(tmp_path) as study:
        np.testing.assert_array_equal(study.profile("gistic").values, [[2, np.nan], [np.nan, -1]])
        assert list(study.profile("mrna").values) == ["MYC", "7157"]
        assert study.profile("sv").values.to_dict() == {"EML4--ALK": {"A": 1}}
        # KRAS may be off the small panel, so B is not called wild type.
        np.testing.assert_array_equal(study.profile("mutations").values, [[1, 1], [np.nan, 0]])
        with pytest.raises(InputError, match="Did you mean 'mrna'"):
            study.profile("rna")
        with pytest.raises(InputError, match="outside its folder"):
            study.profile("outside")


@pytest.mark.parametrize(
    "name", ["../escaped.txt", "study/../../escaped.txt", "..\\escaped.txt", None]
)
def test_an_archive_with_a_path_outside_its_folder_is_refused(tmp_path, name):
    name = name or str(tmp_path / "escaped.txt")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr(name, "")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as tarred:
        tarred.addfile(tarfile.TarInfo(name), io.BytesIO())
    for archive in ("a.zip", "a.tar.gz"):
        with pytest.raises(InputError, match="outside its folder"):
            archives.unpack(tmp_path / archive, tmp_path / "out")
    assert not (tmp_path / "escaped.txt").exists()


def test_an_archive_too_large_when_unpacked_is_refused_before_writing(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("big.txt", "0" * 2000)
    with pytest.raises(InputError, match="bytes when unpacked"):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not (tmp_path / "out").exists()
