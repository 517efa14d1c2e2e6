#!/usr/bin/env bash
# Sets up, builds and runs the tests. Arguments go to ctest, such as: -R Laplace
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

build all
can_start_slurm || say "The test Slurm is skipped: it needs munged, slurmctld, slurmd and sbatch."
ctest --test-dir "$ksztau_build" --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
