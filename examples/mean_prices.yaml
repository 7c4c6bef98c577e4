# Estimates each stock's mean closing price to within 2%, from a sample that Bora chooses and places.
# The file has the columns stock_symbol and close.
#
#   bora run mean_prices.yaml -- FILE [ERROR]
#   bora explain mean_prices.yaml -- FILE
name: mean-prices

spouts:
  - id: quotes
    className: FileSpout
    options:
      paths: ${1}
      columns: [stock_symbol: Text, close: Number]

bolts:
  - id: prices
    className: Estimator
    options:
      groupBy: [stock_symbol]
      aggregates:
        - mean: close
      within: ${2:-2%}
  - id: print
    className: PrintBolt

streams:
  - {from: quotes, to: prices, grouping: {type: FIELDS, args: [stock_symbol]}}
  - {from: prices, to: print}
