# The outside programs that the scripts here and in ../bench compare ksztau with.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy=1.26  # zreion needs NumPy 1.
  - scipy
  - 21cmfast=3.3.1
  - matplotlib-base=3.8  # 21cmFAST needs one below 3.9.
  - pyfftw
  - pip
  # What zreion 0.2.2 is then built with: see README.md.
  - setuptools=68
  - setuptools_scm=7
  - cython<3
  - wheel
  - pip:
      - pyscaffold==3.2.3
