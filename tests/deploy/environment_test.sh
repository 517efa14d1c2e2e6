#!/usr/bin/env bash
# Checks how deploy/environment.sh finds or fetches a package manager, against local stand-ins.
set -euo pipefail
library=$(cd "$(dirname "$0")/../.." && pwd)/deploy/environment.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  cat log >&2
  exit 1
}

# A PATH with the tools that the script needs, and no package manager.
mkdir tools release
for tool in awk bash chmod curl dirname flock mkdir mv rm sha256sum touch uname; do
  ln -s "$(command -v "$tool")" tools/
done

# Records how it was called, and makes the folder that follows --prefix.
stand_in() {
  cat >"$1" <<END
#!$work/tools/bash
echo "\${0##*/} \$1" >>"$work/calls"
[[ \$* == *" cmake="* && \$* != *"#"* && \$8 == "$work"/cache/* ]] || exit 9
mkdir -p "\$8"
exit \${STAND_IN_STATUS:-0}
END
  chmod +x "$1"
}

set_up() {
  : >calls
  # shellcheck disable=SC2016
  PATH=$work/tools KSZTAU_CACHE=$work/cache KSZTAU_MICROMAMBA_RELEASE=file://$work/release \
    bash -euc 'source "$0"; use_environment environment' "$library" 2>log
}

set_up && fail "it went on without a release to download"
grep -q "cannot download" log || fail "a failed download is not explained"

stand_in release/micromamba-linux-64
sha256sum <<<"something else" >release/micromamba-linux-64.sha256
set_up && fail "it accepted a wrong checksum"
grep -q "does not match its checksum" log || fail "a wrong checksum is not explained"
[[ ! -s calls && $(ls cache) == lock ]] || fail "it ran or kept a download with a wrong checksum"

sha256sum release/micromamba-linux-64 | head -c 64 >release/micromamba-linux-64.sha256
STAND_IN_STATUS=1 set_up && fail "it went on after a failed install"
rm -r release
set_up || fail "it could not recover from a failed install"
[[ $(<calls) == "micromamba create" ]] || fail "it did not install with the micromamba that it fetched"

set_up || fail "it cannot be run again"
[[ ! -s calls ]] || fail "it installed again"

for manager in conda mamba micromamba; do
  rm -r cache
  stand_in "tools/$manager"
  set_up || fail "it does not work with $manager"
  [[ $(<calls) == "$manager create" ]] || fail "it did not prefer $manager"
done
