#!/usr/bin/env bash
# run.sh BUILD_FOLDER [NAME...] [--seconds N]: fuzzes the named targets, or all, one after the other.
# Inputs that reach new code add up in BUILD_FOLDER/corpus, and those that fail in BUILD_FOLDER/findings.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
folder=$1
fuzzer=$folder/tests/fuzz/bora_fuzzer
shift

refuse() {
  echo "fuzz: $1" >&2
  exit 2
}

known=$(env -u BORA_FUZZ_TARGET "$fuzzer")
seconds=30
names=()
while (($# > 0)); do
  if [[ $1 == --seconds ]]; then
    [[ ${2:-} =~ ^[1-9][0-9]{0,6}$ ]] || refuse "--seconds takes a whole number above 0"
    seconds=$2
    shift
  else
    grep -qxF -- "$1" <<<"$known" || refuse "there is no target '$1'; there are: ${known//$'\n'/ }"
    names+=("$1")
  fi
  shift
done
((${#names[@]} > 0)) || mapfile -t names <<<"$known"

# A finding ends the process, which then leaves its scratch files.
TMPDIR=$(mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
# `time`, awk and printf must agree on the decimal mark.
export TMPDIR LC_ALL=C BORA_LOG=off UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
# An input is short-lived, so a small quarantine finds as much, and is far quicker.
export ASAN_OPTIONS=${ASAN_OPTIONS:-quarantine_size_mb=8:malloc_context_size=4:detect_stack_use_after_return=0}
ASAN_SYMBOLIZER_PATH=$(command -v llvm-symbolizer) && export ASAN_SYMBOLIZER_PATH

# lastFigure LOG LABEL
lastFigure() {
  grep -aoP -- "$2 *\K[0-9]+" "$1" | tail -n 1 || echo 0
}

status=0
TIMEFORMAT='%U %S'
printf '%-18s %8s %10s %7s\n' target 'CPU s' runs edges
for name in "${names[@]}"; do
  corpora=("$folder/corpus/$name")
  [[ ! -d $here/corpus/$name ]] || corpora+=("$here/corpus/$name")
  log=$folder/logs/$name.log
  mkdir -p "${corpora[0]}" "$folder/findings/$name" "$folder/logs"
  verdict=
  times=$({ time BORA_FUZZ_TARGET=$name BORA_FUZZ_SEEDS=${corpora[0]} "$fuzzer" "${corpora[@]}" \
    -max_total_time="$seconds" -max_len=8192 -len_control=100 -timeout=20 -malloc_limit_mb=256 \
    -detect_leaks=0 -entropic=0 -print_funcs=0 -print_final_stats=1 \
    -dict="$here/words.dict" -artifact_prefix="$folder/findings/$name/" </dev/null &>"$log"; } 2>&1) || {
    verdict="  FAILED: see $log"
    status=1
  }
  # If the fuzzer was killed, the shell's word of that comes before the times.
  printf '%-18s %8.1f %10d %7d%s\n' "$name" "$(awk '{ sum = $1 + $2 } END { print sum }' <<<"$times")" \
    "$(lastFigure "$log" executed_units:)" "$(lastFigure "$log" cov:)" "$verdict"
done
exit "$status"
