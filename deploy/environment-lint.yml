# The formatters and linters of deploy/lint.sh.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0  # For its own headers, which clang-tidy needs.
  - buf=1.66
  - shellcheck=0.11
  - ruff=0.16
  - mypy=2
