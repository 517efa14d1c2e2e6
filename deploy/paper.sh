#!/usr/bin/env bash
# Redoes sections 2 to 4 of the paper on a running server: see docs/paper.md.
# After a break, it goes on from the datasets, models and jobs that the server has.
set -euo pipefail
# shellcheck source=deploy/environment.sh
source "$(dirname "$0")/environment.sh"

preset=${PRESET:-full}
geometry=${GEOMETRY:-paper}
trials=${TRIALS:-50}
posthoc_epochs=${POSTHOC_EPOCHS:-500}
online_epochs=${ONLINE_EPOCHS:-500}
prune_after=${PRUNE_AFTER:-}

command -v ksztau >/dev/null || build ksztau
ksztau status >/dev/null

# Runs `ksztau COMMAND NAME ...`, unless there is a $1 of that name, or a job that can still make one.
unless_there_is() {
  local kind=$1 id state
  shift
  ksztau "$kind" show "$2" >/dev/null 2>&1 && return
  read -r id state < <(ksztau job list --limit 1000 |
    awk -v command="$1" -v name="$2" '$2 == command && $3 == name && !found++ { print $1, $4 }') || true
  case $state in
    queued | running) ksztau job watch "$id" ;;
    failed) ksztau job retry "$id" ;;
    *) ksztau "$@" ;;
  esac
}

maps=$geometry-$preset
unless_there_is dataset simulate "$maps" --preset "$preset" --geometry "$geometry" --count 1000 --seed 1
unless_there_is dataset simulate "$maps-fresh" --preset "$preset" --geometry "$geometry" --count 1000 --seed 2

models=("$maps-posthoc-$trials-$posthoc_epochs${prune_after:+-$prune_after}" "$maps-online-$trials-$online_epochs" "$maps-hybrid" "$maps-spectrum")
sweep=(--dataset "$maps" --trials "$trials")
unless_there_is model sweep "${models[0]}" "${sweep[@]}" --recipe paper-posthoc --set "epochs=$posthoc_epochs" \
  ${prune_after:+--prune-after "$prune_after"}
unless_there_is model sweep "${models[1]}" "${sweep[@]}" --recipe paper-online --set "epochs=$online_epochs"
unless_there_is model train "${models[2]}" --dataset "$maps" --recipe hybrid
unless_there_is model train "${models[3]}" --dataset "$maps" --recipe spectrum

for model in "${models[@]}"; do
  echo
  ksztau evaluate "$model" --dataset "$maps-fresh"
done
