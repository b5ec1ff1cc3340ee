# Every public file that a study reads. docs/public-data.md says what has been tested.
#
# downloads: a name in DATA/downloads, its address, and its checksum where that is known. An
#   address that holds a commit is a pinned copy, not the producer's own server.
# files: a path in DATA, which is also its path in the snapshot behind the recorded results.
#   producer, official  who made the data, and where they publish it
#   layout              what the builders expect of the file
#   inputs              the downloads, or earlier files, that it is made from; none if it cannot be
#   convert, options    the function of conversions.py that makes it; by default it is a copy
#   note                how it differs from the snapshot, or why it cannot be fetched

downloads:
  TCGA-CDR-SupplementalTableS1.xlsx:
    url: https://raw.githubusercontent.com/HakanKiymaz/thesis/4fa8b6da25a488d203e3d3f5bcbb88e9c925a9a5/TCGA-CDR-SupplementalTableS1_v2.xlsx
    sha256: ea594c0fbb6731477c7ac511fab449ca9c38b0d42d269591ed9f5c4090e75a5a
  LUAD_clinicalMatrix.tsv:
    url: https://raw.githubusercontent.com/XSLiuLab/ggct/0d3557c002ca490d7fa7b20f332b3b0d63408fc2/LUAD_clinicalMatrix
    sha256: 39e230eff024a712c5c5469df2504f49d63fd41bb3c167695db0a7db15ccfa89
  TCGA-LUAD.varscan2_snv.tsv.gz:
    url: https://raw.githubusercontent.com/LKLemke/NSCLC-Panel/e8b1d5c45ae183f924e5d23b9e4913b29a5f8a36/TCGA-LUAD.varscan2_snv.tsv.gz
    sha256: 822d21f8a567544ae7c64a124fa10787352667bd1d45b04720d9686bee1d38a8
  TCGA-LUAD.htseq_counts.tsv.gz:
    url: https://gdc-hub.s3.us-east-1.amazonaws.com/download/TCGA-LUAD.htseq_counts.tsv.gz
  gencode.gene.info.v22.tsv:
    url: https://api.gdc.cancer.gov/data/b011ee3e-14d8-4a97-aed4-e0b10f6bbe82
  c5.go.bp.v2022.1.Hs.symbols.gmt:
    url: https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2022.1.Hs/c5.go.bp.v2022.1.Hs.symbols.gmt
  TIL10_signature.txt:
    url: https://raw.githubusercontent.com/icbi-lab/quanTIseq/039eb16455373915ace33b3ecede09bde697d005/quantiseq/deconvolution/TIL10_signature.txt
    sha256: cf410d0631a367761556545f463609e3f425c0f7cdb9aa42390afca13c5cea26
  TCGA-OV-Clinical-Table_S1.2.xlsx:
    url: https://raw.githubusercontent.com/asfandasfo/LUPI/5854735b13718e29e440d5d629eda13da74880c4/TCGA-OV-Clinical-Table_S1.2.xlsx
    sha256: efec3e3e1bec2f8d6e6af0ee5ff39a7aa69d9c996f17b1d7efcf0c5e68ba7f87
  OV_Gistic2_all_data_by_genes.tsv.gz:
    url: https://tcga-xena-hub.s3.us-east-1.amazonaws.com/download/TCGA.OV.sampleMap%2FGistic2_CopyNumber_Gistic2_all_data_by_genes.gz
  OV.RPPA.rda:
    url: https://raw.githubusercontent.com/RTCGA/RTCGA.RPPA/6bc469ce9932e502789d8acd89bb247751d4ba5f/data/OV.RPPA.rda
  nationwidechildrens.org_clinical_patient_ov.txt:
    url: https://raw.githubusercontent.com/paulgeeleher/tcgaData/0e687963f59ae88b1dc8f13d7e281e92f92055c6/nationwidechildrens.org_clinical_patient_ov.txt
    sha256: 414f097273b4b93712e646b2360ff6817fcd410f8f90c41233eb6b881a82ea90
  Wang2017_FBI_and_BRCA12_TCGA-OV.csv:
    url: https://raw.githubusercontent.com/markowetzlab/Drews2022_CIN_Compendium/10495f62e1d045ae7cb62e032e36727e9f7a7dee/Section%207%20Identification%20of%20putative%20signature%20aetiologies/Section%207.3%20IHR%20in%20CX2%20CX3%20and%20CX5/input/Wang2017_FBI_and_BRCA12_TCGA-OV.csv
  TCGA-OV_555_clinical_genomic_info.txt:
    url: https://raw.githubusercontent.com/shirotak/JGOG_HGEOC/48c6469025b08e347b7d415d432026f7f5baa649/data/TCGA-OV_555_clinical_genomic_info_without_gm.txt
  PICI0002_ph2_clinical.csv:
    url: https://raw.githubusercontent.com/ParkerICI/prince-trial-data/c01cf276b1cef27e61f7349bccfac37c0c1d6ab7/Clinical/PICI0002_ph2_clinical.csv
    sha256: 412a4ee252662f1141dbb96ec4ca4fb743e0655f1acb6cfc3b161c6d5dd1c7a0
  NatureMed_Olink_metadata.csv:
    url: https://raw.githubusercontent.com/ParkerICI/prince-trial-data/c01cf276b1cef27e61f7349bccfac37c0c1d6ab7/Olink/NatureMed_Olink_metadata.csv
    sha256: 9a3b5f56ef8c7f3fa798738ce1416f65ea43a9bc3716d960abe9762a32d9d47b
  NatureMed_Olink_select_proteins.csv:
    url: https://raw.githubusercontent.com/ParkerICI/prince-trial-data/c01cf276b1cef27e61f7349bccfac37c0c1d6ab7/Olink/NatureMed_Olink_select_proteins.csv
    sha256: c353ccdf488599fa8ccaca565635a4548f5b55431fe7d83dd6ef1866e5a13b68
  drLumi_plate1.csv:
    url: https://raw.githubusercontent.com/cran/drLumi/0cb23d50a71683760fbe6b989c096525fd4ba602/inst/extdata/plate1.csv
    sha256: ebbc491c497187b7141a53dc72f3070d6bdb4fbd8a58945e996ccdbbe71ef3b6
  drLumi_ecdata.rda:
    url: https://raw.githubusercontent.com/cran/drLumi/0cb23d50a71683760fbe6b989c096525fd4ba602/data/ecdata.rda
  P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001.csv:
    url: https://raw.githubusercontent.com/mini-pw/SerolyzeR/e577be5911315bd180ad0ed95f6de307f1e830b2/inst/extdata/multiplate_tutorial/P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001.csv
    sha256: 2bc2ef6a6005ae3d005d0ff35e2bf8c861b1d276dbc744080b1c55ee1c7d44d1
  P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001_layout.xlsx:
    url: https://raw.githubusercontent.com/mini-pw/SerolyzeR/e577be5911315bd180ad0ed95f6de307f1e830b2/inst/extdata/multiplate_tutorial/P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001_layout.xlsx
    sha256: 56cf813e3db48490a01212507d7e84e815c12da85219b4f889c9f7a171d2e38d
  02-14A22-IgA-Biotin.xls:
    url: https://raw.githubusercontent.com/cran/nCal/4029f0d906d7d94a20ef18dbcdb555a37b27592c/inst/misc/02-14A22-IgA-Biotin.xls
    sha256: 86402a0325db1c29961229b1c168fd9d42b8784a8828d83eabf27b9dc860d1af
  nationwidechildrens.org_clinical_patient_ucec.txt:
    url: https://raw.githubusercontent.com/VinSouzaa/Diff_UCS_vs_UCEC/5b2aa9360ed08e4afd536af5e2b3dc0d52138fe9/UCEC_data/nationwidechildrens.org_clinical_patient_ucec.txt
    sha256: c9d50467095d80393429b3f98f5e114358ec0d033be2a296e17ef727207274dc
  ucec_training_feature_means.rds:
    url: https://raw.githubusercontent.com/ibsa2025/ucec-molecular-subtype-classification/6f97c2efc32b38b768bc07bf9cf3af9cbdce8a7a/Results/training_feature_means.rds
  ucec_training_feature_sds.rds:
    url: https://raw.githubusercontent.com/ibsa2025/ucec-molecular-subtype-classification/6f97c2efc32b38b768bc07bf9cf3af9cbdce8a7a/Results/training_feature_sds.rds
  ucec_x_train_scaled.rds:
    url: https://raw.githubusercontent.com/ibsa2025/ucec-molecular-subtype-classification/6f97c2efc32b38b768bc07bf9cf3af9cbdce8a7a/Results/x_train_scaled.rds
  ucec_x_test_scaled.rds:
    url: https://raw.githubusercontent.com/ibsa2025/ucec-molecular-subtype-classification/6f97c2efc32b38b768bc07bf9cf3af9cbdce8a7a/Results/x_test_scaled.rds
  UCEC.RPPA.rda:
    url: https://raw.githubusercontent.com/RTCGA/RTCGA.RPPA/6bc469ce9932e502789d8acd89bb247751d4ba5f/data/UCEC.RPPA.rda
  pcbil_raw.csv:
    url: https://raw.githubusercontent.com/maltbaek/tfcb_capstone/0bd937060011ac3da793cfb56b9396bd711b1d8d/data/pcbil_raw.csv
    sha256: 36001bf3d08c10c85d8e765568e0854a7bae6d1c52f1d946c371995c8ce3759b

files:
  luad/tcga/tcga_cdr.tsv.gz:
    studies: [luad]
    producer: the TCGA Clinical Data Resource
    official: https://gdc.cancer.gov/about-data/publications/pancanatlas
    layout: Table S1's sheets TCGA-CDR and ExtraEndpoints side by side, tab-separated
    inputs: [TCGA-CDR-SupplementalTableS1.xlsx]
    convert: table
    options:
      sheets: [TCGA-CDR, ExtraEndpoints]

  luad/tcga/LUAD_clinicalMatrix.tsv.gz:
    studies: [luad]
    producer: UCSC Xena's TCGA hub
    official: https://tcga.xenahubs.net
    layout: the LUAD clinical matrix, one row a sample
    inputs: [LUAD_clinicalMatrix.tsv]

  luad/tcga/TCGA-LUAD.varscan2_snv.tsv.gz:
    studies: [luad]
    producer: the NCI Genomic Data Commons, through UCSC Xena
    official: https://gdc.xenahubs.net
    layout: the VarScan2 calls in Xena's layout
    inputs: [TCGA-LUAD.varscan2_snv.tsv.gz]

  luad/tcga/luad_htseq_counts.tsv.gz:
    studies: [luad]
    producer: the NCI Genomic Data Commons, through UCSC Xena
    official: https://gdc.xenahubs.net
    layout: HTSeq counts on GENCODE v22, genes in rows and sample barcodes in columns
    inputs: [TCGA-LUAD.htseq_counts.tsv.gz]
    convert: xena_counts
    note: Xena has one column a barcode, where the snapshot has two libraries for nine barcodes.

  luad/tcga/gencode_v22_genes.tsv.gz:
    studies: [luad]
    producer: the NCI Genomic Data Commons
    official: https://gdc.cancer.gov/about-data/data-harmonization-and-generation/gdc-reference-files
    layout: a table of gene_id, symbol, symbol_2022, length and biotype_group
    inputs: [gencode.gene.info.v22.tsv]
    convert: table
    options:
      columns:
        gene_id: gene_id
        symbol: gene_name
        symbol_2022: gene_name
        length: exon_length
        biotype_group: gene_type
    note: Genes keep their GENCODE v22 symbols, where the snapshot has those of 2022, so fewer
      match recent gene sets.

  luad/tcga/luad_rnaseq_samples.tsv:
    studies: [luad]
    producer: the NCI Genomic Data Commons, through UCSC Xena
    official: https://gdc.xenahubs.net
    layout: a table of column, case_id, fpkm_library_size and preferred_tumor
    inputs: [luad/tcga/luad_htseq_counts.tsv.gz, luad/tcga/gencode_v22_genes.tsv.gz]
    convert: libraries
    note: Library sizes are the reads in protein-coding genes, which differ slightly from the
      snapshot's.

  luad/genesets/go_bp_2022.symbols.gmt.gz:
    studies: [luad]
    producer: the Gene Ontology Consortium
    official: http://current.geneontology.org
    layout: a GMT file of biological processes by gene symbol
    inputs: [c5.go.bp.v2022.1.Hs.symbols.gmt]
    note: This is MSigDB's selection of the terms; the snapshot was built from Bioconductor
      3.16.

  luad/genesets/immport_17_categories.gmt:
    studies: [luad]
    producer: ImmPort
    official: https://www.immport.org/shared/genelists
    layout: a GMT file of immune genes by category
    note: The snapshot was made from an object in the R package IOBR, for which there is no
      conversion.

  luad/immune/TIL10_signature.txt:
    studies: [luad]
    producer: quanTIseq
    official: https://github.com/icbi-lab/quanTIseq
    layout: the TIL10 signature, genes in rows and cell types in columns
    inputs: [TIL10_signature.txt]

  luad/external/GSE50081_clinical.tsv:
    studies: [luad]
    producer: Der et al. 2014
    official: https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE50081
    layout: a table of sample, sex, age, smoking, histology, stage, vital_status, dfs_years
      and recurrence
    note: The snapshot was made from an object in the R package signatureSurvival, for which
      there is no conversion.

  luad/external/GSE50081_expression.tsv.gz:
    studies: [luad]
    producer: Der et al. 2014
    official: https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE50081
    layout: log2 expression with the columns probe_id, symbol and one for each sample
    note: The snapshot was made from an object in the R package signatureSurvival, for which
      there is no conversion. It is a subset of 3,577 probe sets.

  ovarian/tcga/clinical_nature2011_tableS1.2.tsv:
    studies: [hgsc]
    producer: the TCGA Research Network
    official: https://doi.org/10.1038/nature10166
    layout: the first sheet of Table S1.2, tab-separated
    inputs: [TCGA-OV-Clinical-Table_S1.2.xlsx]
    convert: table

  ovarian/tcga/clinical_cdr.tsv:
    studies: [hgsc]
    producer: the TCGA Clinical Data Resource
    official: https://gdc.cancer.gov/about-data/publications/pancanatlas
    layout: the OV rows of Table S1's sheet TCGA-CDR, tab-separated
    inputs: [TCGA-CDR-SupplementalTableS1.xlsx]
    convert: table
    options:
      sheets: [TCGA-CDR]
      rows:
        type: OV

  ovarian/tcga/cnv_gistic2_gene.tsv.xz:
    studies: [hgsc]
    producer: TCGA, through Broad GDAC Firehose
    official: http://gdac.broadinstitute.org/
    layout: GISTIC2's continuous values, genes in rows and barcodes in columns
    inputs: [OV_Gistic2_all_data_by_genes.tsv.gz]
    convert: matrix
    note: This is Xena's copy; the snapshot's came through LinkedOmics, and the two were not
      compared.

  ovarian/tcga/mutations_mc3.maf.gz:
    studies: [hgsc]
    producer: TCGA's MC3 project
    official: https://gdc.cancer.gov/about-data/publications/pancanatlas
    layout: a MAF file of the ovarian tumours
    note: The snapshot was made from an object in the R package TCGAmutations, for which there
      is no conversion.

  ovarian/tcga/mrna_rnaseq_log2tpm_top2000.tsv.gz:
    studies: [hgsc]
    producer: the NCI Genomic Data Commons
    official: https://portal.gdc.cancer.gov/projects/TCGA-OV
    layout: log2(TPM + 1), Ensembl genes in rows and barcodes in columns
    note: The snapshot was made from an object in the R package ShrinkageTrees, for which there
      is no conversion. It is a subset of 2,000 genes.

  ovarian/tcga/mrna_rnaseq_top2000_annotation.tsv:
    studies: [hgsc]
    producer: Ensembl
    official: https://www.ensembl.org
    layout: a table of gene_id, symbol and biotype for those genes
    note: The snapshot was made from an object in the R package annotables, for which there
      is no conversion.

  ovarian/tcga/mirna_agilent.tsv.gz:
    studies: [hgsc]
    producer: TCGA, as curated in curatedOvarianData
    official: https://bioconductor.org/packages/curatedOvarianData
    layout: log2 intensities, miRNAs in rows and barcodes in columns
    note: The snapshot was made from an object in the R package curatedOvarianData, for which
      there is no conversion.

  ovarian/tcga/methylation_promoter_genes.tsv.gz:
    studies: [hgsc]
    producer: the NCI Genomic Data Commons
    official: https://portal.gdc.cancer.gov/projects/TCGA-OV
    layout: beta values of promoters, genes in rows and barcodes in columns
    note: The snapshot is a third party's subset of 176 genes, for which there is no conversion.

  ovarian/tcga/fusions_gao2018.tsv:
    studies: [hgsc]
    producer: Gao et al. 2018
    official: https://doi.org/10.1016/j.celrep.2018.03.050
    layout: a table of Sample and Fusion, one row a call
    note: The snapshot was cut from that paper's Table S1, for which there is no conversion.

  ovarian/tcga/fusions_gao2018_samples.tsv:
    studies: [hgsc]
    producer: Gao et al. 2018
    official: https://doi.org/10.1016/j.celrep.2018.03.050
    layout: a table whose column Sample lists the samples analysed
    note: The snapshot was cut from that paper's Table S1, for which there is no conversion.

  ovarian/tcga/ancestry_pcs.tsv.gz:
    studies: [hgsc]
    producer: TCGAancestry
    official: https://osf.io/wtsjf/
    layout: a table of ID, Tissue and the principal components
    note: The snapshot was stacked from two files, for which there is no conversion.

  ovarian/icgc_ov_au/donors.tsv:
    studies: [hgsc]
    producer: ICGC project OV-AU
    official: https://dcc.icgc.org
    layout: a table of donor ids, donor_age_at_diagnosis and donor_tumour_stage_at_diagnosis
    note: ICGC's portal has closed, and the snapshot is second-hand.

  ovarian/icgc_ov_au/sample.OV-AU.tsv:
    studies: [hgsc]
    producer: ICGC project OV-AU
    official: https://dcc.icgc.org
    layout: ICGC's table of samples
    note: ICGC's portal has closed, and the snapshot is second-hand.

  ovarian/icgc_ov_au/response_patch2015.tsv:
    studies: [hgsc]
    producer: ICGC project OV-AU
    official: https://dcc.icgc.org
    layout: a table of AOCS_ID and Response
    note: ICGC's portal has closed, and the snapshot is second-hand.

  ovarian/icgc_ov_au/mirna.tsv.gz:
    studies: [hgsc]
    producer: ICGC project OV-AU
    official: https://dcc.icgc.org
    layout: unlogged counts, miRNAs in rows and donors in columns
    note: ICGC's portal has closed, and the snapshot is second-hand.

  serum/tcga_cdr_ov.tsv.gz:
    studies: [oracle]
    producer: the TCGA Clinical Data Resource
    official: https://gdc.cancer.gov/about-data/publications/pancanatlas
    layout: the OV rows of Table S1's sheet TCGA-CDR, tab-separated
    inputs: [TCGA-CDR-SupplementalTableS1.xlsx]
    convert: table
    options:
      sheets: [TCGA-CDR]
      rows:
        type: OV

  serum/tcga_ov_rppa.tsv.gz:
    studies: [oracle]
    producer: TCGA, through Broad GDAC Firehose
    official: http://gdac.broadinstitute.org/
    layout: protein arrays, aliquot barcodes in rows and antibodies in columns
    inputs: [OV.RPPA.rda]
    convert: table
    note: The snapshot is rounded to 4 decimals.

  serum/nationwidechildrens.org_clinical_patient_ov.txt.gz:
    studies: [oracle]
    producer: TCGA's Biospecimen Core Resource
    official: https://portal.gdc.cancer.gov/
    layout: TCGA-OV's biotab table of patients
    inputs: [nationwidechildrens.org_clinical_patient_ov.txt]

  ovarian/tcga/brca_status_wang2017.tsv:
    studies: [oracle]
    producer: Wang et al., Nat Genet 2017;49:856
    official: https://www.nature.com/ng/
    layout: a table of Case_ID and BRCA.status
    inputs: [Wang2017_FBI_and_BRCA12_TCGA-OV.csv]
    convert: table
    options:
      columns:
        Case_ID: Case_ID
        BRCA.status: BRCA.status

  ovarian/tcga/hrd_scores_takamatsu2024.tsv:
    studies: [oracle]
    producer: Takamatsu et al. 2024
    official: https://doi.org/10.1038/s41416-024-02837-x
    layout: a table of patient and HRD_score
    inputs: [TCGA-OV_555_clinical_genomic_info.txt]
    convert: table
    options:
      columns:
        patient: (column 1)
        HRD_score: HRD_score

  serum/prince_PICI0002_ph2_clinical.csv.gz:
    studies: [oracle]
    producer: the Parker Institute's PRINCE trial
    official: https://github.com/ParkerICI/prince-trial-data
    layout: the trial's clinical table
    inputs: [PICI0002_ph2_clinical.csv]

  serum/prince_NatureMed_Olink_metadata.csv.gz:
    studies: [oracle]
    producer: the Parker Institute's PRINCE trial
    official: https://github.com/ParkerICI/prince-trial-data
    layout: the table of Olink samples
    inputs: [NatureMed_Olink_metadata.csv]

  serum/prince_NatureMed_Olink_select_proteins.csv.gz:
    studies: [oracle]
    producer: the Parker Institute's PRINCE trial
    official: https://github.com/ParkerICI/prince-trial-data
    layout: the table of Olink values
    inputs: [NatureMed_Olink_select_proteins.csv]

  serum/luminex/drLumi_plate1_xponent.csv.gz:
    studies: [oracle]
    producer: the R package drLumi
    official: https://github.com/cran/drLumi
    layout: its xPONENT export plate1.csv
    inputs: [drLumi_plate1.csv]

  serum/luminex/drLumi_ecdata.tsv.gz:
    studies: [oracle]
    producer: the R package drLumi
    official: https://github.com/cran/drLumi
    layout: its table ecdata of sample, analyte and ec
    inputs: [drLumi_ecdata.rda]
    convert: table

  serum/luminex/P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001.csv.gz:
    studies: [oracle]
    producer: the R package SerolyzeR
    official: https://github.com/mini-pw/SerolyzeR
    layout: its tutorial's first plate
    inputs: [P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001.csv]

  serum/luminex/P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001_layout.xlsx:
    studies: [oracle]
    producer: the R package SerolyzeR
    official: https://github.com/mini-pw/SerolyzeR
    layout: the layout of its tutorial's first plate
    inputs: [P1_SEROPED_PBT_62PLEX_PLATE1_03312023_RUN001_layout.xlsx]

  serum/luminex/nCal_02-14A22-IgA-Biotin.xls:
    studies: [oracle]
    producer: the R package nCal
    official: https://github.com/cran/nCal
    layout: its Bio-Plex export
    inputs: [02-14A22-IgA-Biotin.xls]

  endometrial/nationwidechildrens.org_clinical_patient_ucec.txt.gz:
    studies: [endometrial]
    producer: TCGA's Biospecimen Core Resource
    official: https://portal.gdc.cancer.gov/
    layout: TCGA-UCEC's biotab table of patients
    inputs: [nationwidechildrens.org_clinical_patient_ucec.txt]

  endometrial/tcga_ucec_rnaseq_top1000_log2cpm.tsv.gz:
    studies: [endometrial]
    producer: the NCI Genomic Data Commons
    official: https://portal.gdc.cancer.gov/projects/TCGA-UCEC
    layout: log2 counts per million, gene symbols in rows and barcodes in columns
    inputs:
    - ucec_training_feature_means.rds
    - ucec_training_feature_sds.rds
    - ucec_x_train_scaled.rds
    - ucec_x_test_scaled.rds
    convert: unscaled
    note: This is a third party's subset of 1,000 genes and 232 tumours. The snapshot is rounded
      to 4 decimals.

  endometrial/tcga_ucec_rppa.tsv.gz:
    studies: [endometrial]
    producer: TCGA, through Broad GDAC Firehose
    official: http://gdac.broadinstitute.org/
    layout: protein arrays, aliquot barcodes in rows and antibodies in columns
    inputs: [UCEC.RPPA.rda]
    convert: table
    note: The snapshot is rounded to 4 decimals.

  endometrial/tcga_ucec_firehose_mutation_gene_summary.tsv.gz:
    studies: [endometrial]
    producer: TCGA, through Broad GDAC Firehose
    official: http://gdac.broadinstitute.org/
    layout: a table of Hugo_Symbol, MutatedSamples and ProfiledSamples
    note: The snapshot was made from an object in the R package TCGAmutations, for which there
      is no conversion.

  endometrial/tcga_ucec_cna_frequency_recurrent_genes.tsv:
    studies: [endometrial]
    producer: TCGA, through cBioPortal
    official: https://www.cbioportal.org/
    layout: a table of gene and frequency, the share amplified or deeply deleted
    note: The snapshot was counted from a third party's subset of 935 genes, for which there
      is no conversion.

  endometrial/cptac_ucec_clinical.txt.gz:
    studies: [endometrial]
    producer: CPTAC, data version 2.1
    official: https://github.com/PayneLab/cptac
    layout: its clinical.txt, gzipped
    note: The snapshot was taken from version 0.4.1 of the Python package cptac, in cptac/endometrial/data.

  endometrial/cptac_ucec_transcriptomics_linear.cct.gz:
    studies: [endometrial]
    producer: CPTAC, data version 2.1
    official: https://github.com/PayneLab/cptac
    layout: its transcriptomics_linear.cct.gz
    note: The snapshot was taken from version 0.4.1 of the Python package cptac, in cptac/endometrial/data.

  histotype/pcbil_raw.csv:
    studies: [ihc]
    producer: Fernández Moro et al. 2016
    official: https://datadryad.org/stash/dataset/doi:10.5061/dryad.g8h71
    layout: the table of percent stained, pcbil_raw.csv
    inputs: [pcbil_raw.csv]

  histotype/GSE8842_samples.tsv:
    studies: [ihc]
    producer: Marchini et al. 2008
    official: https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE8842
    layout: a table of sample, sample_type and histological_type
    note: The snapshot was made from an object in the R package curatedOvarianData, for which
      there is no conversion.

  histotype/GSE8842_expression.tsv.gz:
    studies: [ihc]
    producer: Marchini et al. 2008
    official: https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE8842
    layout: log2 expression, gene symbols in rows and samples in columns
    note: The snapshot was made from an object in the R package curatedOvarianData, for which
      there is no conversion.

  histotype/GSE6822_samples.tsv:
    studies: [ihc]
    producer: Ouellet et al. 2005
    official: https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE6822
    layout: a table of sample, sample_type and histological_type
    note: The snapshot was made from an object in the R package curatedOvarianData, for which
      there is no conversion.

  histotype/GSE6822_expression.tsv.gz:
    studies: [ihc]
    producer: Ouellet et al. 2005
    official: https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE6822
    layout: log2 expression, gene symbols in rows and samples in columns
    note: The snapshot was made from an object in the R package curatedOvarianData, for which
      there is no conversion.
