#!/usr/bin/env bash
# The steps of trial.sh, which runs each as root in the clean root. The packages are in /trial.
set -Eeuo pipefail
trap 'echo "steps.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
((BASHPID == 1)) || { echo "steps.sh purges packages, so only trial.sh may run it" >&2 && exit 2; }

export DEBIAN_FRONTEND=noninteractive
units=(bora-zookeeper bora-nimbus bora-supervisor)
text=/usr/share/common-licenses/GPL-3
declare -A pid_of status_of

quietly() { "$@" >/trial/output 2>&1 || { cat /trial/output >&2 && return 1; }; }
apt_get() { quietly apt-get --yes --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@"; }
as_alice() { setpriv --reuid=alice --regid=alice --init-groups --reset-env "$@"; }
has() { grep -F -- "$1" >/dev/null; }

same() {
  [[ $1 == "$2" ]] || { printf 'expected: %s\n but got: %s\n' "$2" "$1" >&2 && return 1; }
}

await() {
  local deadline=$((SECONDS + 120))
  until "$@" >/trial/output 2>&1; do
    ((SECONDS < deadline)) || { tail -n 20 /trial/output /trial/*.log >&2 && return 1; }
    sleep 0.2
  done
}

# setting UNIT KEY
setting() {
  sed -e ':join' -e '/\\$/{N; s/\\\n//; b join}' "/lib/systemd/system/$1.service" | sed -n "s/^$2=//p"
}

# There is no systemd to ask, so this takes the unit's user, folder and command line.
start() {
  local user command
  user=$(setting "$1" User)
  read -ra command < <(setting "$1" ExecStart)
  setpriv --reuid="$user" --regid="$user" --init-groups --reset-env --no-new-privs \
    env --chdir="$(setting "$1" WorkingDirectory)" "${command[@]}" >>"/trial/$1.log" 2>&1 &
  pid_of[$1]=$!
  status_of[$1]=$(setting "$1" SuccessExitStatus)
}

stop() {
  kill "${pid_of[$1]}"
  wait "${pid_of[$1]}" || same $? "${status_of[$1]}"
}

workers() { pgrep --uid _bora --full '^/usr/bin/bora worker' || (($? == 1)); }
has_a_supervisor() { as_alice bora list 2>&1 | has '1 supervisor'; }
has_counted() { grep -rhF "{\"word\":\"software\",\"count\":$(software_count)}" /var/lib/bora/counts/[!.]*; }
software_count() { tr -s '[:space:]' '\n' <$text | grep -cx software; }

# Alone, so that only its own dependencies are there.
install_the_command() {
  quietly apt-get update
  apt_get install /trial/bora_*.deb
  useradd --create-home alice
}

run_locally() {
  cd /home/alice
  as_alice bora run word_count -- $text | has "{\"word\":\"software\",\"count\":$(software_count)}"
  same "$(as_alice bora sql --table sales=/usr/share/bora/examples/sales.csv 'SELECT count(*) AS n FROM sales')" \
    "{\"n\":$(tail -n +2 /usr/share/bora/examples/sales.csv | wc -l)}"
}

install_the_rest() {
  local package
  for package in /trial/bora-{dev,server}_*.deb; do
    apt_get install "$package"
    apt_get satisfy "$(dpkg-deb --field "$package" Recommends)"
  done
  apt_get install bash-completion iproute2 man-db procps python3-minimal libpython3-stdlib systemd
}

check_what_is_installed() {
  cd /home/alice
  same "$(stat -c '%U %a %s' /etc/bora/secret)" '_bora 600 64'
  same "$(stat -c '%U %a' /var/lib/bora)" '_bora 750'
  same "$(systemctl is-enabled "${units[@]}" | sort -u || true)" disabled
  same "$(systemd-analyze verify "${units[@]/%/.service}" 2>&1)" ''
  as_alice man bora | has 'bora savepoint'
  # shellcheck disable=SC2016 # the inner shell expands it
  same "$(as_alice bash -c '. /usr/share/bash-completion/bash_completion; __load_completion bora
    COMP_LINE="bora reb" COMP_POINT=8 COMP_WORDS=(bora reb) COMP_CWORD=1; _bora; echo "${COMPREPLY[*]}"')" rebalance
  quietly as_alice bora run score_events
}

build_a_new_project() {
  cd /home/alice
  as_alice bora new words
  cd words
  quietly as_alice sh -c 'cmake -B build && cmake --build build && ctest --test-dir build --no-tests=error'
}

start_the_cluster() {
  ip link set lo up
  quietly systemctl enable "${units[@]}"
  local unit
  for unit in "${units[@]}"; do start "$unit"; done

  # It is closed to a user until root gives her the secret.
  { as_alice bora list --config /etc/bora/bora.yaml 2>&1 || true; } | has 'Permission denied'
  as_alice mkdir -m 700 /home/alice/.bora
  install -o alice -m 600 /etc/bora/secret /home/alice/.bora/secret
  await has_a_supervisor
}

run_topologies() {
  as_alice bora submit build/words.so --name words --resource sample.txt --wait -- sample.txt
  as_alice bora logs words | has '"word":"question"'
  as_alice bora submit running_count --name counts -c topology.workers=2 -c topology.guarantee=exactly-once --wait \
    -- $text /var/lib/bora/counts
  await has_counted

  # This one waits for lines for ever.
  cat >follow.yaml <<'YAML'
config: {topology.guarantee: exactly-once}
spouts:
  - {id: lines, className: LineSpout, options: {paths: [/usr/share/common-licenses/GPL-3], follow: true}}
bolts:
  - {id: print, className: PrintBolt}
streams:
  - {from: lines, to: print, grouping: SHUFFLE}
YAML
  as_alice bora submit follow.yaml --name follow
  as_alice bora savepoint follow >/trial/savepoint
  same "$(ss -Hltun | awk '{sub(/:[0-9]+$/, "", $5); print $5}' | sort -u)" 127.0.0.1
}

# To dpkg, installing the same version again is an upgrade.
upgrade() {
  echo '# an edit' >>/etc/bora/bora.yaml
  echo 'PASSWORD=mine' >/etc/bora/environment
  sha256sum /etc/bora/* >/trial/settings
  local before
  before=$(workers)
  [[ -n $before ]]
  quietly dpkg --install /trial/*.deb
  sha256sum --quiet --check /trial/settings
  stop bora-nimbus
  stop bora-supervisor
  start bora-nimbus
  start bora-supervisor
  await has_a_supervisor
  as_alice bora savepoint follow >/dev/null
  same "$(workers)" "$before"
}

run_upgrade_and_remove_a_cluster() {
  cd /home/alice/words
  start_the_cluster
  run_topologies
  upgrade

  stop bora-nimbus
  stop bora-supervisor
  [[ -n $(workers) ]]
  quietly dpkg --remove bora-server
  same "$(workers)" ''
  stop bora-zookeeper
  sha256sum --quiet --check /trial/settings
}

purge() {
  [[ -n $(ls "$(</trial/savepoint)") ]]
  find /var/lib/bora/{counts,state} -type f -exec sha256sum {} + >/trial/kept
  quietly dpkg --purge bora-server bora-dev bora
  sha256sum --quiet --check /trial/kept
  same "$(ls -A /var/lib/bora)" $'counts\nstate'
  same "$(find /etc /usr /var/lib/systemd -name '*bora*')" ''
}

# As on a server that was given its disks and the cluster's secret first.
use_a_prepared_machine() {
  mount -t tmpfs -o mode=755 tmpfs /var/lib/bora
  printf '%064d\n' 7 | install -D -m 644 /dev/stdin /etc/bora/secret
  quietly dpkg --install /trial/*.deb
  same "$(stat -c '%U %a' /var/lib/bora /etc/bora/secret)" $'_bora 750\n_bora 600'
  same "$(</etc/bora/secret)" "$(printf '%064d' 7)"

  mount --mkdir -t tmpfs tmpfs /var/lib/bora/data
  touch /var/lib/bora/data/log
  quietly dpkg --purge bora-server bora-dev bora
  same "$(ls -A /var/lib/bora/data)" ''
}

"$1"
