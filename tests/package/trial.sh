#!/usr/bin/env bash
# Checks the packages with lintian, and tries them in a clean Debian 12 root: ./dev package --try
#
#   trial.sh PACKAGES [KEEP]
#
# The root is made in a temporary folder. With KEEP it is made there, and a later trial downloads nothing again.
# Each step has its own mounts and processes, which end with it; one that installs nothing has its own network too.
set -euo pipefail

die() {
  echo "trial: $*" >&2
  exit 1
}

(($# == 1 || $# == 2)) || die "usage: trial.sh PACKAGES [KEEP]"
((EUID == 0)) || die "debootstrap and chroot need root"
packages=("$1"/*.deb)
[[ -f ${packages[0]} ]] || die "there are no packages in '$1'"
here=$(dirname "$(realpath "$0")")

if (($# == 2)); then
  work=$(realpath -m "$2")
else
  work=$(mktemp -d -p /var/tmp bora-trial.XXXXXX)
  trap 'rm -rf --one-file-system "$work"' EXIT
fi
root=$work/bora-root

make_root() {
  if [[ ! -d $work/pristine ]]; then
    # The one that this machine uses. If it uses none, debootstrap chooses.
    local mirror
    # shellcheck disable=SC2016 # it is apt's variable
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
    rm -rf --one-file-system "$work/unfinished"
    unshare --mount debootstrap --variant=minbase bookworm "$work/unfinished" ${mirror:+"$mirror"} >/dev/null
    mv "$work/unfinished" "$work/pristine"
  fi
  rm -rf --one-file-system "$root"
  cp -a "$work/pristine" "$root"
  mkdir -p "$work/downloads/partial"
  install -D -m 755 -t "$root/trial" "$here/steps.sh"
  install -m 644 -t "$root/trial" "${packages[@]}"
}

step() {
  echo "trial: ${1//_/ }" >&2
  local network=(--net)
  [[ $1 != install_* ]] || network=()
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --mount --pid --fork --kill-child "${network[@]}" sh -ec '
    mount -t proc proc "$1/proc"
    mount --bind "$2" "$1/var/cache/apt/archives"
    exec chroot "$1" env -i PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 /trial/steps.sh "$3"' \
    sh "$root" "$work/downloads" "$1" </dev/null || die "the step '$1' failed"
}

echo "trial: lintian" >&2
lintian --allow-root --fail-on error,warning --suppress-tags-from-file "$here/accepted-tags.txt" "${packages[@]}"
make_root
for name in install_the_command run_locally install_the_rest check_what_is_installed build_a_new_project \
  run_upgrade_and_remove_a_cluster purge; do
  step "$name"
done
echo "trial: passed" >&2
