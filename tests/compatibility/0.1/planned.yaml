# What would need servers, or depends on the clock. It is only planned, with `bora explain planned.yaml -- events.csv`.
spouts:
  - {id: rows, className: FileSpout, options: {paths: "${@}", eventTime: time, follow: true, speedUp: 60}, idleTimeout: 1min}
  - {id: lines, className: LineSpout, options: {paths: "${1}", follow: true, splitBytes: 4KiB}, useIngestionTime: true}
  - {id: client, className: SocketSpout, options: {host: nowhere.invalid, port: 1, finishAtEof: true, maxLineBytes: 100}}
  - {id: server, className: SocketSpout, options: {listen: {port: 0, address: 127.0.0.1, maxClients: 1}}}
  - id: kafka
    className: KafkaSpout
    options: {brokers: nowhere.invalid, topics: [a], group: g, startAt: Earliest, finishAtEnd: true, discoverEvery: 1min,
              skipLostRecords: true, bytes: true, skipTombstones: true, emitErrors: true, eventTime: true, delay: 1s,
              with: [{field: Key, name: id}], set: {sasl.password: "${env:PASSWORD}"}}
  - {id: json, className: KafkaSpout, options: {brokers: nowhere.invalid, matching: a.*, json: [t: Time], eventTime: t}}
  - {id: csv, className: KafkaSpout, options: {brokers: nowhere.invalid, topics: a, csv: [a], format: {header: [a, b]}}}
  - {id: packed, className: KafkaSpout, options: {brokers: nowhere.invalid, topics: a, messagePack: [a], startAt: "2024-03-01T12:00:00Z"}}
  - {id: words, className: ShellSpout, options: {command: [python3, components.py, Words], fields: word, setEnv: {A: b}}, watermarkDelay: 1s}
bolts:
  - {id: route, className: ShellBolt, tickInterval: 1s, options: {command: [python3, components.py, Route], declareStream: {side: word}, declareDirectStream: {aimed: word}}}
  - {id: print, className: PrintBolt}
  - {id: files, className: FileSink, options: {folder: out, csv: true}}
  - {id: socket, className: SocketSink, options: {host: nowhere.invalid, port: 1, text: line}}
  - {id: to-text, className: KafkaSink, options: {brokers: nowhere.invalid, topic: a, key: who, header: {h: shop}, headers: id, keepEventTime: true, text: who, acceptDuplicates: true, set: {client.id: me}}}
  - {id: to-json, className: KafkaSink, options: {brokers: nowhere.invalid, topicFrom: shop, json: true}}
  - {id: to-csv, className: KafkaSink, options: {brokers: nowhere.invalid, topic: a, csv: [id]}}
  - {id: to-packed, className: KafkaSink, options: {brokers: nowhere.invalid, topic: a, messagePack: true}}
  - {id: goal, className: Estimator, options: {window: {Tumbling: {size: 1min, offset: 1s}}, aggregates: [count], within: {error: 2%, level: 99%}, withLatency: 1s, withCpu: 2}}
  - {id: clock, className: WindowAggregate, options: {window: {Tumbling: 1s}, byProcessingTime: true, aggregates: [count], trigger: {earlyPeriod: 100ms}}}
  - {id: tens, className: WindowAggregate, options: {window: {TumblingCount: 10}, aggregates: [SketchOf: {field: amount, empty: KllQuantiles}, SketchOf: {field: who, empty: {FrequentItems: {error: 1%}}}]}}
  - {id: merged, className: WindowAggregate, options: {window: {SlidingCount: {size: 4, slide: 2}}, aggregates: [MergedSketch: {field: sketch_amount, empty: KllQuantiles}]}}
streams:
  - {from: words, to: route}
  - {from: route, to: print, grouping: {type: DIRECT, streamId: aimed}}
  - {from: lines, to: socket}
  - {from: tens, to: merged}
  - {from: rows, to: files}
  - {from: rows, to: to-text}
  - {from: rows, to: to-json}
  - {from: rows, to: to-csv}
  - {from: rows, to: to-packed}
  - {from: rows, to: goal}
  - {from: rows, to: clock}
  - {from: rows, to: tens}
