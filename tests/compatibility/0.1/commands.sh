#!/bin/bash
# What a user types, with each exit status. Run it in a copy of this folder, with an installed Bora on the PATH.
set -euxo pipefail

ends_with() {
  local status=0
  "${@:2}" || status=$?
  ((status == $1))
}

printf 'to be\nor not\nto be\n' >text
# shellcheck disable=SC2046
c++ -std=c++20 -O2 -shared -fPIC word_count.cpp -o my.so $(pkg-config --cflags --libs bora)
bora run my.so -c topology.seed=1 -- text | grep -Fx '{"word":"to","count":2}'
bora run word_count -- text | grep -Fx '{"word":"be","count":2}'
bora sql --table shops=shops.csv --format csv "SELECT count(*) AS n FROM shops" | grep -x 2
bora sql --table shops=shops.csv --format jsonl "SELECT city FROM shops" | grep -Fx '{"city":"Oslo"}'
bora sql --table shops=shops.csv --format table "SELECT city FROM shops" | grep Rome
ends_with 1 bora run my.so -- no-such-file
ends_with 2 bora run my.so -c topology.wrokers=2 -- text
ends_with 2 bora no-such-verb
ends_with 3 bora run no_such_example

bora cluster up --supervisors 1
bora submit my.so --name words --resource text --wait -c topology.seed=1 -- text
bora logs words | grep -Fx '{"word":"to","count":2}'
bora submit counts.yaml --name counts --resource events.csv -c rate=0.1
bora submit counts.yaml --name counts --replace --resource events.csv -c rate=0.2
bora deactivate counts
bora list | grep 'counts .*INACTIVE'
bora activate counts
bora rebalance counts -n 2 -e count=2 -w 30
bora describe counts --json | jq -e '.worker_count == 2 and .status == "ACTIVE"'
bora kill counts -w 0
ends_with 3 bora describe counts
bora cluster down
