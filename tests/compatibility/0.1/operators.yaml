# Each class that runs with no server, from events.csv into the folder `out`.
name: operators
config: {topology.seed: 1, size: 20}
spouts:
  - id: events
    className: FileSpout
    options:
      paths: events.csv
      columns: [time: Time, id: Integer, who: Text, shop, amount, big: Bool]
      format: {kind: Csv, encoding: Utf8, delimiter: ",", decimalMark: ".", skipLines: 0, nulls: ["-"], timeZone: UTC,
               dateOrder: DayFirst, epoch: Seconds}
      eventTime: time
      delay: 30s
      rate: ${rate:-1000000}
      splitBytes: 1MiB
      emitErrors: true
    config: {sketch.fields: "who,amount"}
  - {id: lines, className: LineSpout, options: {paths: [events.csv], rate: "${rate:-1000000}"}, useIngestionTime: false}
bolts:
  - {id: sink, className: FileSink, options: {folder: out, rollAt: 1MiB, rollEvery: 1h}, parallelism: 2, numTasks: 2}
  - {id: city, className: TableJoin, options: {path: shops.csv, on: [{field: shop, column: shop}], columns: [city], left: true, prefix: in_, maxBytes: 1MiB}}
  - {id: bernoulli, className: BernoulliSampler, constructorArgs: [50%]}
  - {id: systematic, className: SystematicSampler, options: {period: 7, fixedStride: true}}
  - {id: by-key, className: KeyHashSampler, options: {keys: id, rate: 0.3, named: mine}}
  - {id: reservoir, className: ReservoirSampler, options: {size: "${size}", window: {Tumbling: 1h}}}
  - {id: equal, className: StratifiedSampler, options: {keys: shop, size: 10%, equal: true, atLeast: 3}}
  - {id: neyman, className: StratifiedSampler, options: {keys: shop, size: {share: 0.1}, neyman: amount}}
  - {id: congress, className: CongressionalSampler, options: {keys: [shop, big], size: 30, window: GlobalWindow}}
  - {id: priority, className: PrioritySampler, options: {field: amount, size: 20}}
  - {id: quota, className: QuotaSampler, options: {keys: who, quota: 2}}
  - id: estimates
    className: Estimator
    options:
      groupBy: shop
      window: {Sliding: {size: 30min, slide: 10min, offset: 0s}}
      confidence: 90%
      aggregates: [count, sum: amount, mean: amount, proportion: big, variance: amount, min: amount, max: amount,
                   quantile: {field: amount, rank: 0.5}]
  - {id: totals, className: Estimator, options: {aggregates: [count, sum: amount]}}
  - {id: exact, className: Estimator, options: {aggregates: [distinct: who]}}
  - id: sketches
    className: WindowAggregate
    options:
      window: {CalendarDays: Europe/Oslo}
      aggregates:
        - ApproxDistinct: {field: id, error: 10%, confidence: 0.9}
        - ApproxQuantile: {field: amount, rank: 0.5, error: 0.01, confidence: 0.9}
        - ApproxTop: {field: who, k: 2, error: 0.01}
        - SketchOf: {field: who, empty: {HyperLogLog: {error: 0.1, confidence: 0.9, seed: 1}}}
        - SketchOf: {field: shop, empty: {CountMin: {error: 0.1, confidence: 0.9, seed: 1}}}
        - SketchOf: {field: id, empty: {BloomFilter: {capacity: 300, error: 0.1, confidence: 0.9, seed: 1}}}
        - SketchOf: {field: time, empty: {ExponentialHistogram: {window: 1h, error: 0.1}}}
  - id: windows
    className: WindowAggregate
    parallelism: 2
    options:
      window: {Session: 2min}
      groupBy: [who]
      aggregates: [count, count: big, sum: amount, mean: amount, min: amount, max: amount, variance: amount,
                   top: {k: 1, field: amount, carried: id}]
      allowLateness: 1min
      refine: Retracting
      trigger: {earlyCount: 100, lateCount: 1}
  - {id: by-window, className: WindowJoin, options: {window: {Tumbling: 1h}, kind: Right, left: {component: events, stream: default, keys: id}, right: {component: city, keys: id}}}
  - {id: by-interval, className: IntervalJoin, options: {lower: 0s, upper: 1h, left: {component: events, keys: id}, right: {component: city, keys: id}}}
streams:
  - {from: lines, to: sink, name: a remark}
  - {from: events, to: sink, grouping: {type: NONE, streamId: errors}}
  - {from: events, to: city, grouping: LOCAL_OR_SHUFFLE}
  - {from: events, to: bernoulli, grouping: SHUFFLE}
  - {from: events, to: systematic, grouping: ALL}
  - {from: events, to: by-key, grouping: {type: PARTIAL_KEY, args: [id]}}
  - {from: events, to: reservoir}
  - {from: events, to: equal}
  - {from: events, to: neyman}
  - {from: events, to: congress}
  - {from: events, to: priority}
  - {from: events, to: quota}
  - {from: events, to: exact, grouping: GLOBAL}
  - {from: events, to: sketches, grouping: GLOBAL}
  - {from: events, to: windows, grouping: {type: FIELDS, args: [who]}}
  - {from: events, to: by-window, grouping: GLOBAL}
  - {from: city, to: by-window, grouping: GLOBAL}
  - {from: events, to: by-interval, grouping: GLOBAL}
  - {from: city, to: by-interval, grouping: GLOBAL}
  - {from: bernoulli, to: estimates, grouping: GLOBAL}
  - {from: equal, to: totals, grouping: GLOBAL}
  - {from: systematic, to: sink}
  - {from: by-key, to: sink}
  - {from: reservoir, to: sink}
  - {from: neyman, to: sink}
  - {from: congress, to: sink}
  - {from: priority, to: sink}
  - {from: quota, to: sink}
  - {from: estimates, to: sink}
  - {from: totals, to: sink}
  - {from: exact, to: sink}
  - {from: sketches, to: sink}
  - {from: windows, to: sink}
  - {from: by-window, to: sink}
  - {from: by-interval, to: sink}
