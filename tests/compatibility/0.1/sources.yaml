# From Kafka and from a compressed file into the folder `out`. It needs `-c brokers=ADDRESS`.
name: sources
spouts:
  - id: topics
    className: KafkaSpout
    options: {brokers: "${brokers}", matching: events-.*, startAt: Latest, finishAtEnd: "${finish:-false}", eventTime: true}
  - {id: packed, className: FileSpout, options: {paths: events.csv.gz, columns: [id: Integer], rate: "${rate:-1000000}"}}
bolts: [{id: sink, className: FileSink, options: {folder: out}}]
streams: [{from: topics, to: sink}, {from: packed, to: sink}]
