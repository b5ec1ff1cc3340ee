# Lymph node metastasis in endometrioid cancer, from expression and two risk factors.
#
# As it stands, this file reads the simulated cohort:
#   compendium simulate endometrial try-endometrial
#   cp examples/endometrial.yml try-endometrial/
#   compendium run endometrial --cohort try-endometrial/endometrial.yml
# For your patients, change the files and columns. docs/own-cohort.md describes every key.

version: 1
simulated: true  # remove this line for real patients
name: Simulated endometrial cohort

clinical:
  file: patients.csv  # one row a patient; paths start from this file's folder
  id: patient

outcome:
  type: binary
  name: node metastasis
  column: outcome
  positive: node-positive
  negative: node-negative  # patients with any other value, such as pNX, are left out and counted

date: date  # of surgery: a year, or 2021-03-31
# date_format: '%d/%m/%Y'  # for dates written otherwise

# The study's name: your column. Write null for one that was not recorded.
roles:
  grade: grade  # 1, 2 or 3
  deep_invasion: deep_invasion  # half the myometrium or more: yes/no or 1/0
  histology: histology  # only the endometrioid are analysed
  nodes_examined: null  # a patient with none is excluded
  set: set  # with null, the patients are cut into thirds by date

levels:
  set: [training, evaluation, validation]
  stage: [IA, IB, II-IV]

layers:
  expression:
    file: expression.csv  # probes in rows or in columns
    scale: log2
    # Optional: each probe's `symbol`, and the share of tumours in which its gene is `altered`.
    annotations: expression_features.csv
    # From GEO instead:
    # file: GSE120490_series_matrix.txt.gz
    # format: geo
