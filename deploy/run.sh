#!/usr/bin/env bash
# Runs a command with ksztau's programs and libraries on PATH, setting them up first if need be.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

(($# > 0)) || die "usage: $0 COMMAND..., such as: $0 ksztau status"
build ksztau ksztau-server
exec "$@"
