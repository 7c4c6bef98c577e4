# For a cluster, with events.csv as a resource. It has no state, so its progress is in ZooKeeper.
spouts: [{id: events, className: FileSpout, options: {paths: events.csv, columns: [id], rate: "${rate:-1000000}"}}]
bolts: [{id: print, className: PrintBolt}]
streams: [{from: events, to: print}]
