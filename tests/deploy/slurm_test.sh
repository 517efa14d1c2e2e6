#!/usr/bin/env bash
# Runs the tests that start a Slurm of their own. Arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/../../deploy/environment.sh"

export PATH=$PATH:/usr/sbin
can_start_slurm || exit 77
exec "$ksztau_root/deploy/pytest.sh" slurm "$@"
