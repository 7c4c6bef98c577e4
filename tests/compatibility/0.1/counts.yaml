# For a cluster, with events.csv as a resource. It has state, a sketch and a goal.
spouts:
  - {id: events, className: FileSpout, options: {paths: events.csv, rate: "${rate:-1000000}"}, config: {sketch.fields: amount}}
bolts:
  - {id: count, className: WindowAggregate, options: {window: GlobalWindow, groupBy: who, aggregates: [count, sum: id]}}
  - {id: mean, className: Estimator, options: {aggregates: [mean: amount], within: 1%}}
  - {id: print, className: PrintBolt}
streams:
  - {from: events, to: count, grouping: {type: FIELDS, args: [who]}}
  - {from: events, to: mean, grouping: GLOBAL}
  - {from: count, to: print}
