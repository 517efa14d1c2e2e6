# What deploy/package.sh builds the packages with.
channels:
  - conda-forge
dependencies:
  - rattler-build
  - hatchling=1
