#!/usr/bin/env bash
# demo.sh BORA [FILE]: the commonest words of FILE, counted exactly and estimated from a sample.
set -euo pipefail
export LC_ALL=C

bora=$1
percent=10
rows=15
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

if (($# > 1)); then
  text=$2 title=$2
else
  text=$scratch/licences.txt title=/usr/share/common-licenses
  find "$title" -type f -exec cat {} + >"$text"
fi

# run_example NAME ARG...: shows the command, and keeps its JSON lines in a file called NAME.
run_example() {
  echo "\$ bora run $1 -- ${*:2}" >&2
  "$bora" run "$1" -- "${@:2}" >"$scratch/$1"
}

run_example word_count "$text"
run_example sampled_word_count "$text" "0.$percent"

printf '\nThe commonest words of %s: exact, and from %s%% of the lines\n\n' "$title" "$percent"
awk -v rows="$rows" '
  # A quote within a word is escaped, so these patterns match only between fields.
  function number(field) { return match($0, ",\"" field "\":") ? substr($0, RSTART + RLENGTH) + 0 : 0 }
  { word = substr($0, 10, index($0, "\",\"count\":") - 10) }
  FILENAME == ARGV[1] { exact[word] = number("count"); next }
  { estimate[word] = number("count"); low[word] = number("count_low"); high[word] = number("count_high") }

  END {
    layout = "%-16s %10s %10s   %-22s %s\n"
    printf layout, "word", "exact", "sampled", "95% interval", "holds the exact count"
    for (row = 0; row < rows; row++) {
      count = 0
      for (word in exact) if (exact[word] > count) { top = word; count = exact[word] }
      if (count == 0) break
      delete exact[top]
      if (top in estimate) {
        printf layout, top, sprintf("%.0f", count), sprintf("%.0f", estimate[top]),
          sprintf("%.0f to %.0f", low[top], high[top]), (low[top] <= count && count <= high[top] ? "yes" : "no")
      } else {
        printf layout, top, sprintf("%.0f", count), "-", "not in the sample", "-"
      }
    }
  }' "$scratch/word_count" "$scratch/sampled_word_count"
