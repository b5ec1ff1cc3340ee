# Response of high-grade serous ovarian cancer to platinum, from up to nine types of data.
#
# As it stands, this file reads the simulated cohort:
#   compendium simulate hgsc try-hgsc
#   cp examples/hgsc.yml try-hgsc/
#   compendium run hgsc --cohort try-hgsc/hgsc.yml
# For your patients, change the files and columns. docs/own-cohort.md describes every key.

version: 1
simulated: true  # remove this line for real patients
name: Simulated cohort

clinical:
  file: patients.csv  # one row a patient; paths start from this file's folder
  id: patient

outcome:
  type: binary
  name: non-response to platinum
  column: outcome
  positive: Non-responder  # or a list: [Resistant, Refractory]
  negative: Responder  # patients with any other value are left out and counted

# The study's name: your column. All are optional. A column whose header starts with
# `baseline_` is a predictor too; no other is.
roles:
  age: age
  charlson: charlson
  stage: stage
  upper_abdomen: upper_abdomen
  chest: chest
  grade: grade
  residual: residual
  optimal: optimal
  pelvic_nodes: pelvic_nodes
  para_aortic_nodes: para_aortic_nodes
  complexity: complexity
  neoadjuvant: neoadjuvant
  dose_dense: dose_dense
  # Known only later, and so never predictors:
  cycles: cycles
  platinum_end: platinum_end
  survival_months: survival_months
  died: died

# The first level is the reference; undeclared levels are in alphabetical order.
levels:
  residual: [microscopic, macroscopic]
  complexity: [low, intermediate, high]

# Any subset of these. Each comment reads an upstream tool's own output instead; a * stands
# for the sample's name.
layers:
  mrna: {file: mrna.csv, scale: counts}
  # mrna: {file: counts.txt, format: featurecounts}
  mirna: {file: mirna.csv, scale: counts}
  exon: {file: exon.csv, scale: counts}
  # exon: {file: 'dexseq/*.txt', format: dexseq}
  lncrna: {file: lncrna.csv, scale: counts}
  copy_number: {file: copy_number.csv, scale: continuous}
  # copy_number: {file: tumours.seg, format: segments, genes: gene_positions.csv}
  variants: {file: variants.csv, scale: binary}
  # variants: {file: 'annovar/*.hg38_multianno.txt', format: annovar}
  fusions: {file: fusions.csv, scale: binary}
  # fusions: {file: 'fusions/*/star-fusion.fusion_predictions.tsv', format: star_fusion}
  methylation: {file: methylation.csv, scale: beta}
  genotypes: {file: genotypes.csv, scale: dosage}  # for the ancestry adjustments
  # genotypes: {file: germline.vcf.gz, format: vcf}

# Optional. A validation cohort takes over whatever it does not restate.
validation:
  Simulated validation cohort:
    clinical: simulated_validation_cohort_patients.csv
    layers:
      mrna: {file: simulated_validation_cohort_mrna.csv, scale: counts}
      mirna: {file: simulated_validation_cohort_mirna.csv, scale: counts}
      exon: {file: simulated_validation_cohort_exon.csv, scale: counts}
      lncrna: {file: simulated_validation_cohort_lncrna.csv, scale: counts}
      copy_number: {file: simulated_validation_cohort_copy_number.csv, scale: continuous}
      variants: {file: simulated_validation_cohort_variants.csv, scale: binary}
      fusions: {file: simulated_validation_cohort_fusions.csv, scale: binary}
      methylation: {file: simulated_validation_cohort_methylation.csv, scale: beta}
      genotypes: {file: simulated_validation_cohort_genotypes.csv, scale: dosage}
