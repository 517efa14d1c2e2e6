#!/usr/bin/env bash
# From a fresh clone to τ ± σ, on a server of its own that is gone when the script ends.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

build ksztau ksztau-server
(use_python environment-python)
figures=$ksztau_build/figures
SECONDS=0

work=$(mktemp -d)
server=
clean_up() {
  if [[ -n $server ]]; then
    kill "$server" 2>/dev/null || true
    wait "$server" || true
  fi
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

cd "$work"
export KSZTAU_CONNECTION=$work/data/client.toml
ksztau-server --data data --listen 127.0.0.1:0 2>server.log &
server=$!
until [[ -e $KSZTAU_CONNECTION ]]; do
  kill -0 "$server" 2>/dev/null || die "the server did not start: $(<server.log)"
  sleep 0.1
done

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
show ksztau simulate maps --preset quick --count 1000 --seed 1
show ksztau train first --dataset maps --recipe hybrid
show ksztau evaluate first
ksztau-plot() (
  use_python environment-python
  python -m ksztau.plot "$@"
)
show ksztau-plot --model first --out "$figures"
show ksztau simulate unseen --preset quick --count 8 --seed 2
show ksztau dataset export unseen unseen.h5
show ksztau predict unseen.h5 --model first

run=$(printf %q "$ksztau_root/deploy/run.sh")
cat <<END

That took $SECONDS s. The server above and its data were temporary. To start a lasting one:

  $run ksztau-server

Then, in another terminal, put $run before any of the commands above.
END
