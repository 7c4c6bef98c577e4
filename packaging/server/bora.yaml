# The settings of bora-nimbus.service and bora-supervisor.service. Restart them after a change; workers run on.
# /usr/share/doc/bora/docs/configuration.md has every key.
#
# As it stands, this is a cluster of one machine that listens only on loopback. A line such as
# "#key: value" shows a default.

# Whoever can read the secret can run code on every machine of the cluster. All of them need the same one.
bora.secret.file: /etc/bora/secret

# Code, logs and errors. Purging the package removes /var/lib/bora/data.
storm.local.dir: /var/lib/bora/data

# Checkpoints and savepoints, which purging the package leaves alone.
# With several machines, this must be on a file system that they all share.
state.dir: /var/lib/bora/state

# The address that this machine's daemons and workers listen on, and give to others.
# Read /usr/share/doc/bora/docs/security.md before you change it.
#storm.local.hostname: 127.0.0.1

# Every server of the ZooKeeper ensemble, as host or host:port; and this cluster's folder in it.
#storm.zookeeper.servers: [127.0.0.1:2181]
#storm.zookeeper.root: /bora

# Every Nimbus, for commands to try; and the ports on which this machine's daemons take them.
#nimbus.seeds: [127.0.0.1:6627]
#nimbus.thrift.port: 6627
#supervisor.thrift.port: 6628

# One worker can run on each of these ports. Give a larger machine more.
#supervisor.slots.ports: [6700, 6701, 6702, 6703]

# The size at which a worker's log is rotated. Four older files are kept.
#supervisor.log.max.bytes: 16777216

# Nimbus's web UI, HTTP API and /metrics, which need a token from 'bora ui'.
# Beyond loopback, also name PEM files in ui.https.certificate and ui.https.key.
#ui.host: 127.0.0.1
#ui.port: 8080
