import tarfile
import textwrap

import numpy as np
import pytest

from helpers.cohorts.cohort_file import read_cohort
from helpers.errors import InputError

HEAD = "version: 1\noutcome: {type: binary, column: y}\n"


@pytest.fixture
def read(tmp_path):
    """Reads the layer `x` for the patients `ids`. In the files, a bar stands for a tab."""

    def read(layer, files, ids=("A", "B", "C"), more="clinical: patients.csv"):
        rows = "".join(f"{id},{at % 2}\n" for at, id in enumerate(ids))
        for name, text in {"patients.csv": f"id,y\n{rows}", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text).replace("|", "\t"))
        (tmp_path / "cohort.yml").write_text(f"{HEAD}{more}\nlayers:\n  x: {{{layer}}}\n")
        return read_cohort(tmp_path / "cohort.yml")

    return read


def rows(cohort):
    return cohort.layers["x"].values.to_dict("index")


@pytest.mark.parametrize(
    "text",
    [
        "gene|TCGA-05-4244|007\nTP53|1|2\nKRAS|3|4\n",
        "patient|TP53|KRAS\n007|2|4\nTCGA-05-4244|1|3\n",
        '"TCGA.05.4244" "X007"\n"TP53" 1 2\n"KRAS" 3 4\n',
        ",TP53,KRAS\n7,2,4\ntcga-05-4244-01A,1,3\n",
    ],
)
def test_orientation_follows_the_ids_however_they_were_rewritten(read, text):
    cohort = read("file: m.txt, scale: log2", {"m.txt": text}, ids=["TCGA-05-4244", "007"])
    assert rows(cohort) == {"TCGA-05-4244": {"TP53": 1, "KRAS": 3}, "007": {"TP53": 2, "KRAS": 4}}


def test_ids_on_both_sides_or_on_neither_are_refused(read):
    files = {"m.txt": "gene|1|2\n1|5|6\n2|7|8\n"}
    with pytest.raises(InputError, match="Say `features_in: rows`"):
        read("file: m.txt, scale: log2", files, ids=["1", "2"])
    cohort = read("file: m.txt, scale: log2, features_in: columns", files, ids=["1", "2"])
    assert rows(cohort)["1"] == {"1": 5, "2": 6}
    with pytest.raises(InputError, match="no sample to use for the patients 'A'"):
        read("file: m.txt, scale: log2", files)


def test_a_patient_keeps_one_primary_tumour_and_never_a_normal(read):
    a, b = "TCGA-05-4244", "TCGA-05-4249"
    text = f"gene|{a}-11A|{a}-02A|{a}-01B|{a}-01A|{b}-11A\nTP53|1|2|3|4|5\n"
    cohort = read("file: m.txt, scale: log2", {"m.txt": text}, ids=[a, b])
    assert rows(cohort) == {a: {"TP53": 4}}
    assert any("not primary tumours" in note for note in cohort.notes)
    normals = read(
        "file: m.txt, scale: log2", {}, [a, b], "clinical: patients.csv\nsample_types: 11"
    )
    assert rows(normals) == {a: {"TP53": 1}, b: {"TP53": 5}}


def test_a_sample_sheet_gives_each_sample_its_patient_and_type(read):
    files = {
        "m.txt": "gene|s1|s2|s3\nTP53|1|2|3\n",
        "sheet.csv": "s,p,kind\ns1,A,Normal\ns2,A,Primary Tumor\ns3,B,Metastasis\n",
    }
    sheet = "samples: {file: sheet.csv, sample: s, patient: p, type: kind}"
    assert rows(read(f"file: m.txt, scale: log2, {sheet}", files)) == {"A": {"TP53": 2}}


def test_logged_values_are_refused_as_counts_unless_declared(read):
    files = {"m.txt": f"gene|A|B\nTP53|{np.log2(101):.6f}|0\n"}
    with pytest.raises(InputError, match="look logged"):
        read("file: m.txt, scale: counts", files)
    cohort = read("file: m.txt, scale: counts, stored_as: log2(x+1)", files)
    assert rows(cohort) == {"A": {"TP53": 100}, "B": {"TP53": 0}}


@pytest.mark.parametrize(
    ("scale", "value", "message"),
    [("log2", 5000, "cannot hold"), ("beta", 2.5, "cannot hold"), ("percent", 0.4, "fractions")],
)
def test_values_that_contradict_the_scale_are_refused(read, scale, value, message):
    with pytest.raises(InputError, match=f"layer 'x'.*{message}"):
        read(f"file: m.txt, scale: {scale}", {"m.txt": f"probe|A|B\ncg01|{value}|0\n"})


def test_feature_rules_are_reported_and_annotations_follow_them(read):
    files = {
        "m.txt": "gene|A|B\nENSG00000000003.13|1|2\nENSG00000000003.13_PAR_Y|9|9\nX|1|1\nX|2|5\n",
        "genes.csv": "id,symbol,length\nENSG00000000003.15,TSPAN6,4535\n",
    }
    cohort = read("file: m.txt, scale: counts, annotations: genes.csv", files)
    assert rows(cohort)["B"] == {"ENSG00000000003": 2, "X": 6}
    assert cohort.layers["x"].features.loc["ENSG00000000003", "length"] == 4535
    assert "Layer 'x': Summed the repeats of a feature: 'X'." in cohort.notes


def test_a_layer_can_be_columns_of_the_clinical_table(read):
    files = {"patients.csv": "id,y,age,WT1,p53\nA,0,50,90,0\nB,1,60,,\nC,1,70,5,\n"}
    cohort = read("columns: [wt1, p53], scale: percent", files)
    assert list(cohort.clinical) == ["age"]
    assert cohort.layers["x"].values["WT1"].to_dict() == {"A": 90, "C": 5}


MAF = """\
    #version 2.4
    Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode
    TP53|Missense_Mutation|A
    KRAS|Silent|B
    """


def test_a_patient_absent_from_a_mutation_list_is_not_wild_type_unless_assayed(read):
    files = {"calls.maf": MAF, "sequenced.csv": "sample\nA\nB\nC\n"}
    assert rows(read("file: calls.maf, format: maf", files)) == {"A": {"TP53": 1}, "B": {"TP53": 0}}
    assert rows(read("file: calls.maf, format: maf, assayed: sequenced.csv", files))["C"] == {
        "TP53": 0
    }


FUSIONS = "#FusionName|JunctionReadCount|SpanningFragCount\n"
STAR = "# gene-model: GENCODE v36\ngene_id|gene_name|gene_type|unstranded\nN_unmapped|||9\n"
VCF = """\
    ##fileformat=VCFv4.2
    ##contig=<ID=1>
    ##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
    #CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT|A|B
    1|5|.|C|T|.|.|.|GT|0/1|1/1
    """
GEO = """\
    !Sample_geo_accession|"A"|"B"
    !Sample_characteristics_ch1|"y: yes"|"y: no"
    !series_matrix_table_begin
    "ID_REF"|"A"|"B"
    "p1"|1.5|2.5
    !series_matrix_table_end
    """


@pytest.mark.parametrize(
    ("layer", "files", "feature", "values", "scale"),
    [
        (
            "file: 'f/*/calls.tsv', format: star_fusion",
            {"f/A/calls.tsv": FUSIONS + "BCR--ABL1|4|1\n", "f/B/calls.tsv": FUSIONS},
            "BCR--ABL1", [1, 0], "binary",
        ),
        (
            "file: 'g/*.star.tsv', format: gdc_star",
            {"g/A.star.tsv": STAR + "G1|TP53|pc|7\n", "g/B.star.tsv": STAR + "G1|TP53|pc|8\n"},
            "G1", [7, 8], "counts",
        ),
        (
            "file: 'd/exons_*.txt', format: dexseq",
            {"d/exons_A.txt": "G:001|3\nG:2|1\n_empty|9\n", "d/exons_B.txt": "G:2|1\nG:001|4\n"},
            "G:001", [3, 4], "counts",
        ),
        (
            "file: 'h/*.txt', format: htseq",
            {"h/A.txt": "G|3\n__no_feature|9\n", "h/B.txt": "G|4\n__no_feature|9\n"},
            "G", [3, 4], "counts",
        ),
        (
            "file: fc.txt, format: featurecounts",
            {"fc.txt": "Geneid|Chr|Start|End|Strand|Length|bam/A.bam|bam/B.bam\nG|1|1|9|+|9|5|6\n"},
            "G", [5, 6], "counts",
        ),
        (
            "file: 'v/*.multianno.txt', format: annovar",
            {
                f"v/{sample}.multianno.txt": f"Func.refGene|Gene.refGene|ExonicFunc.refGene\n{row}"
                for sample, row in {"A": "exonic|TP53|stopgain\n", "B": ""}.items()
            },
            "TP53", [1, 0], "binary",
        ),
        (
            "file: x.tsv, format: xena_mutations",
            {"x.tsv": "Sample_ID|gene|effect\nA|TP53|stop_gained\nB|TP53|intron_variant\n"},
            "TP53", [1, 0], "binary",
        ),
        (
            "file: cn.seg, format: segments, genes: genes.csv",
            {
                "cn.seg": "ID|chrom|loc.start|loc.end|seg.mean\nA|1|1|90|0.5\nB|1|1|90|-1\n",
                "genes.csv": "gene,chr,start,end\nMYC,chr1,10,20\n",
            },
            "MYC", [0.5, -1], "log2",
        ),
        ("file: g.vcf, format: vcf", {"g.vcf": VCF}, "1:5:C>T", [1, 2], "dosage"),
        ("file: gse.txt, format: geo, scale: log2", {"gse.txt": GEO}, "p1", [1.5, 2.5], "log2"),
    ],
)  # fmt: skip
def test_every_format_is_reached_from_a_cohort_file(read, layer, files, feature, values, scale):
    found = read(layer, files).layers["x"]
    assert found.values[feature].to_dict() == dict(zip("AB", values, strict=True))
    assert found.scale == scale


def test_files_with_different_features_are_not_stacked(read):
    with pytest.raises(InputError, match="list different features"):
        read("file: 'h/*.txt', format: htseq", {"h/A.txt": "G|3\n", "h/B.txt": "H|4\n"})


def test_a_geo_series_is_a_whole_cohort(read):
    more = "clinical: {file: gse.txt, format: geo}"
    cohort = read("file: gse.txt, format: geo, scale: log2", {"gse.txt": GEO}, more=more)
    assert (list(cohort.patients), list(cohort.outcome.event)) == (["A", "B"], [True, False])


STUDY = {
    "meta_study.txt": "name: A study",
    "meta_p.txt": "datatype: PATIENT_ATTRIBUTES\ndata_filename: p.txt",
    "p.txt": """\
        #Id|Y|Relapse|Months
        #STRING|STRING|STRING|NUMBER
        PATIENT_ID|Y|DFS_STATUS|DFS_MONTHS
        P1|1:DECEASED|1:Recurred|3
        P2|0:LIVING|0:DiseaseFree|9
        P3|0:LIVING|0:DiseaseFree|8
        """,
    "meta_s.txt": "datatype: SAMPLE_ATTRIBUTES\ndata_filename: s.txt",
    "s.txt": """\
        PATIENT_ID|SAMPLE_ID|SAMPLE_TYPE|PURITY
        P1|0|Metastasis|10
        P1|A|Primary|20
        P2|C|Primary|30
        P3|D|Primary|40
        """,
    "meta_m.txt": "stable_id: mutations\ndatatype: MAF\ndata_filename: m.txt",
    "m.txt": MAF,
    "case_lists/cases_sequenced.txt": "stable_id: a_sequenced\ncase_list_ids: A|B|C",
}


def test_a_cbioportal_folder_and_its_archive_give_the_same_cohort(read, tmp_path):
    files = {f"study/{name}": text for name, text in STUDY.items()}
    for name in ("study", "study.tar.gz"):
        cohort = read(
            f"file: {name}, format: cbioportal, profile: mutations, scale: binary",
            files,
            more=f"clinical: {{file: {name}, format: cbioportal}}",
        )
        assert cohort.clinical["PURITY"].to_dict() == {"P1": 20, "P2": 30, "P3": 40}
        assert list(cohort.clinical) == ["SAMPLE_TYPE", "PURITY"]
        assert rows(cohort) == {"P1": {"TP53": 1}, "P2": {"TP53": 0}}
        assert all(path.is_file() for path in cohort.files)
        with tarfile.open(tmp_path / "study.tar.gz", "w:gz") as archive:
            archive.add(tmp_path / "study", "study")


def test_a_samples_values_are_not_taken_for_the_names_of_features(read):
    with pytest.raises(InputError, match="starts with the sample 'A'"):
        read("file: m.txt, scale: log2", {"m.txt": "A|B|gene\n1.5|2|TP53\n"})


@pytest.mark.parametrize("more", ["", ", features_in: columns"])
def test_text_beside_the_numbers_of_patients_in_rows_is_reported(read, more):
    text = "id,KRAS,g1,g2,TP53\nA,Mut,1,2,WT\nB,WT,3,4,Mut\n"
    cohort = read(f"file: x.csv, scale: continuous{more}", {"x.csv": text})
    assert list(cohort.layers["x"].values) == ["g1", "g2"]
    assert "text or annotation: 'KRAS', 'TP53'" in " ".join(cohort.notes)


def test_a_pattern_names_the_samples_of_segments(read):
    text = "GDC_Aliquot|Chromosome|Start|End|Segment_Mean\nuuid{0}|1|1|90|{0}\n"
    files = {"seg/A.seg": text.format(1), "seg/B.seg": text.format(2)}
    files["genes.csv"] = "gene,chr,start,end\nMYC,1,10,20\n"
    cohort = read("file: 'seg/*.seg', format: segments, genes: genes.csv", files)
    assert rows(cohort) == {"A": {"MYC": 1}, "B": {"MYC": 2}}
