# Gives each carrier's flights and mean arrival delay over the last 24 hours of departures, every 6 hours.
# The file has the columns dep_ts, carrier and arr_delay, and no row is more than 9 hours behind an earlier one.
#
#   bora run flight_delays.yaml [-c window=12h] -- FILE...
name: flight-delays

config:
  window: 24h

spouts:
  - id: flights
    className: FileSpout
    options:
      paths: ${@}
      columns: [dep_ts: Time, carrier, arr_delay: Number]
      eventTime: dep_ts
      delay: 9h

bolts:
  - id: delays
    className: WindowAggregate
    parallelism: 2
    options:
      window:
        Sliding: {size: "${window}", slide: 6h}
      groupBy: [carrier]
      aggregates:
        - count
        - mean: arr_delay
  - id: print
    className: PrintBolt

streams:
  - {from: flights, to: delays, grouping: {type: FIELDS, args: [carrier]}}
  - {from: delays, to: print, grouping: GLOBAL}
