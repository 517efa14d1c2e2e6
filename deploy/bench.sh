#!/usr/bin/env bash
# Times each feature through both clients. Arguments name some of them; see --help.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

build ksztau ksztau-server
use_python environment-test
exec python "$ksztau_root/tests/bench/features.py" "$@"
