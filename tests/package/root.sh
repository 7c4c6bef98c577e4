# shellcheck shell=bash
# A clean Debian 12 root, for the scripts beside this one.

die() {
  echo "trial: $*" >&2
  exit 1
}

# make_root [KEEP]: sets `work`, and `root` within it. With KEEP it works there, and downloads nothing twice.
make_root() {
  ((EUID == 0)) || die "debootstrap and chroot need root"
  if (($# > 0)); then
    work=$(realpath -m "$1")
  else
    work=$(mktemp -d -p /var/tmp bora-trial.XXXXXX)
    trap 'rm -rf --one-file-system "$work"' EXIT
  fi
  root=$work/bora-root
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
}

# in_root [--net] COMMAND...: runs it with its own mounts and processes, which end with it; with --net, offline too.
# The root is pivoted to, since Linux gives no user namespaces under chroot.
in_root() {
  local network=()
  [[ $1 != --net ]] || { network=(--net) && shift; }
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --mount --pid --fork --kill-child "${network[@]}" sh -ec '
    mount --bind "$1" "$1"
    cd "$1"
    mount -t proc proc proc
    mount -t sysfs -o ro sysfs sys
    mount -t tmpfs tmpfs dev/shm
    mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
    mount --bind "$2" var/cache/apt/archives
    shift 2
    pivot_root . mnt
    umount --lazy /mnt
    exec env -i PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 "$@"' sh "$root" "$work/downloads" "$@" </dev/null
}
