#!/usr/bin/env bash
# demo_cluster.sh BORA: copies numbered lines on a cluster, through a rebalance and a killed worker.
set -euo pipefail
export LC_ALL=C

bora=$1
lines=30000
patience=60
scratch=$(mktemp -d)
export BORA_HOME=$scratch/home
from=$scratch/from.txt to=$scratch/to.txt

# show ARG...: prints a command of bora, and runs it.
show() {
  printf '\n$ bora %s\n' "$*"
  "$bora" "$@"
}

clean_up() {
  # Neither a second Ctrl-C nor a reader that has left may keep the cluster alive.
  trap '' INT TERM HUP PIPE
  printf '\n$ bora cluster down\n' || true
  "$bora" cluster down && rm -r "$scratch"
}
trap clean_up EXIT
trap 'exit 1' INT TERM HUP PIPE

# await WHAT COMMAND...: until the command succeeds.
await() {
  local deadline=$((SECONDS + patience))
  until "${@:2}"; do
    if ((SECONDS > deadline)); then
      echo "demo: gave up waiting for $1" >&2
      exit 1
    fi
    sleep 0.05
  done
}

has_copied() { (($(wc -l <"$to") >= $1)); }
has_finished() { [[ $("$bora" describe copy) == *FINISHED* ]]; }
# The pids of the active workers whose row of `describe` holds the text.
pids_with() { "$bora" describe copy | awk -v text="$1" '$3 == "active" && index($0, text) { print $2 }'; }
has_new_reader() {
  local pid
  pid=$(pids_with 'lines[')
  [[ -n $pid && $pid != "$victim" ]]
}

seq "$lines" >"$from"
: >"$to"
echo "Copying $lines numbered lines, at a millisecond each, on a cluster in $scratch"

show cluster up --supervisors 2
show submit slow_copy --name copy -- "$from" "$to"
await "the first lines" has_copied $((lines / 10))
show describe copy

show rebalance copy -n 3 -e work=4
await "more lines" has_copied $((lines / 3))
show describe copy

victim=$(pids_with 'lines[')
printf '\n$ kill -9 %s    # the worker that reads the file\n' "$victim"
kill -9 "$victim"
await "a new worker" has_new_reader
show describe copy

await "the end" has_finished
show list

written=$(wc -l <"$to")
lost=$(comm -23 <(sort "$from") <(sort -u "$to") | wc -l)
printf '\nOf %d lines, %d were lost. %d were written again after the kill, as at-least-once allows.\n' \
  "$lines" "$lost" $((written - lines + lost))
((lost == 0))
