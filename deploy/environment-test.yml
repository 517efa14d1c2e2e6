# For the tests in tests/python: the oldest versions that the package allows, and the programs
# that users' files come from.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - grpcio=1.62
  - numpy=1.26
  - protobuf=4.25
  - matplotlib-base=3
  - tqdm=4
  - pytest
  - h5py=3
  - pixell
  - astropy-base
  - scipy
  - pip
  - hatchling=1
  - grpcurl=1.9
  - openssl=3
