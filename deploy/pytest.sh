#!/usr/bin/env bash
# Runs the tests of tests/python on the programs as they are built. Arguments go to pytest.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

use_python environment-test
cd "$ksztau_root/tests/python"
PATH=$ksztau_build/bin:$PATH exec python -m pytest -p no:cacheprovider "$@"
