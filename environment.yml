# micromamba create -f environment.yml   (or conda env create), from the repository's folder.
# conda-forge supplies Python; pyproject.toml lists the packages and the lock file pins them.
name: biomarker-compendium
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - --constraint requirements-lock.txt
      - --editable .[glmnet,test]  # the glmnet extra is python-glmnet
