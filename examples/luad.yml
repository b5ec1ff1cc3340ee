# Recurrence of lung adenocarcinoma, from clinical variables, expression and mutations.
#
# As it stands, this file reads the simulated cohort:
#   compendium simulate luad try-luad
#   cp examples/luad.yml try-luad/
#   compendium run luad --cohort try-luad/luad.yml
# For your patients, change the files and columns. docs/own-cohort.md describes every key.

version: 1
simulated: true  # remove this line for real patients
name: Simulated LUAD

clinical:
  file: patients.csv  # one row a patient; paths start from this file's folder
  id: patient

# `type: survival` also serves, without the analyses that tell recurrence from death.
outcome:
  type: competing_risks
  name: event-free survival
  time: time
  unit: days
  event: outcome
  causes:  # cause: the values in your column that mean it
    recurrence: [recurrence]
    death: [death]
  censored_value: censored

# The study's name: your column. Write null for one that was not recorded.
roles:
  age: age
  sex: sex
  smoking: smoking
  stage: stage
  other_malignancy: other_malignancy
  site: site  # the lobe
  substage: substage  # optional; defines subgroups
  adjuvant_radiation: adjuvant_radiation  # optional; never in the headline model
  adjuvant_drugs: adjuvant_drugs  # optional; likewise

# The first level is the reference. To gather values: stage: {I: [IA, IB], II: [IIA, IIB]}
levels:
  smoking: [never, former, current]
  stage: [I, II, III, IV]
  site: [R-Upper, R-Middle, R-Lower, L-Upper, L-Lower]

layers:
  expression:
    file: expression.csv
    scale: linear  # FPKM or TPM; for UCSC Xena's files add `stored_as: log2(x+1)`
  counts:  # optional: for differential expression
    file: counts.csv
    scale: counts
    annotations: counts_features.csv  # each gene's `length`
  mutations:
    file: mutations.csv
    scale: binary
    # From a list of variants instead:
    # file: calls.maf
    # format: maf
    # assayed: sequenced_samples.csv

# Optional. The parameters of the same names take GMT files and a matrix instead.
tables:
  gene_sets: gene_sets.csv
  immune_genes: immune_genes.csv
  signature_matrix: {file: signature_matrix.csv, id: name}

# Optional. A validation cohort takes over whatever it does not restate.
validation:
  Simulated arrays:
    clinical: simulated_arrays_patients.csv
    layers:
      expression: {file: simulated_arrays_expression.csv, scale: log2}
