#!/usr/bin/env bash
# Clones this checkout's last commit in a clean Debian 12 root, and times commands there as a user who has sudo.
#
#   newcomer.sh [--keep FOLDER] COMMAND...        such as: newcomer.sh './dev demo' './dev test'
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/package/root.sh
source "$here/root.sh"

keep=()
[[ ${1:-} != --keep || $# -lt 2 ]] || { keep=("$2") && shift 2; }
(($# > 0)) || die "usage: newcomer.sh [--keep FOLDER] COMMAND..."

make_root "${keep[@]}"
git -c safe.directory='*' -C "$here" bundle create --quiet "$root/tmp/bora.bundle" HEAD
# shellcheck disable=SC2016 # the inner shell expands it
in_root sh -ec '
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends git sudo
  useradd --create-home --shell /bin/bash newcomer
  echo "newcomer ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/newcomer
  echo "127.0.0.1 localhost $(cat /proc/sys/kernel/hostname)" >/etc/hosts
  runuser --login newcomer --command "git -c advice.detachedHead=false clone --quiet /tmp/bora.bundle bora"' >/dev/null

for command; do
  started=$SECONDS
  in_root runuser --login newcomer --command "cd bora && $command" || die "'$command' failed"
  echo "trial: '$command' took $((SECONDS - started)) s" >&2
done
