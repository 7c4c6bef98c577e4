# Counts words, with a bolt in Python. The script is found beside this file, or among the resources on a cluster.
#
#   bora run word_count.yaml [-- FILE...]
#   bora submit word_count.yaml --resource split_words.py --resource book.txt -- book.txt
name: word-count

spouts:
  - id: lines
    className: LineSpout
    options:
      paths: ${@}

bolts:
  - id: split
    className: ShellBolt
    parallelism: 2
    options:
      command: [python3, split_words.py]
      fields: [word]
  - id: count
    className: WindowAggregate
    parallelism: 2
    options:
      window: GlobalWindow
      groupBy: [word]
      aggregates: [count]
  - id: print
    className: PrintBolt

streams:
  - {from: lines, to: split, grouping: SHUFFLE}
  - {from: split, to: count, grouping: {type: FIELDS, args: [word]}}
  - {from: count, to: print, grouping: GLOBAL}
