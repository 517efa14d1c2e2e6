# The compiler and sanitizers of tests/fuzz/run.sh.
channels:
  - conda-forge
dependencies:
  - clangxx=22.1.0
  - compiler-rt=22.1.0
