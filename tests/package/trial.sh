#!/usr/bin/env bash
# Checks the packages with lintian, and tries them in a clean Debian 12 root: ./dev package --try
#
#   trial.sh PACKAGES [KEEP]
#
# The root is made in a temporary folder. With KEEP it is made there, and a later trial downloads nothing again.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/package/root.sh
source "$here/root.sh"

(($# == 1 || $# == 2)) || die "usage: trial.sh PACKAGES [KEEP]"
packages=("$1"/*.deb)
[[ -f ${packages[0]} ]] || die "there are no packages in '$1'"

echo "trial: lintian" >&2
lintian --allow-root --fail-on error,warning --suppress-tags-from-file "$here/accepted-tags.txt" "${packages[@]}"
make_root "${@:2}"
install -D -m 755 -t "$root/trial" "$here/steps.sh"
install -m 644 -t "$root/trial" "${packages[@]}"
for step in install_the_command run_locally install_the_rest check_what_is_installed build_a_new_project \
  run_upgrade_and_remove_a_cluster purge use_a_prepared_machine; do
  echo "trial: ${step//_/ }" >&2
  offline=(--net)
  [[ $step != install_* ]] || offline=()
  in_root "${offline[@]}" /trial/steps.sh "$step" || die "the step '$step' failed"
done
echo "trial: passed" >&2
