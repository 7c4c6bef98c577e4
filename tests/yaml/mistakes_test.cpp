// Each mistake is blamed on the node that made it, whoever finds it.
#include "tests/yaml/support.hpp"

namespace bora::test {
namespace {

class YamlMistakes : public YamlTest {
 protected:
  void expectOfSpout(const std::string& keys, const std::string& cause) const {
    expectMistake("spouts:\n  - {id: in, " + keys + "}\n", cause);
  }
  void expectOfBolt(const std::string& className, const std::string& options, const std::string& cause) const {
    expectMistake(kLineSpout + "bolts:\n  - id: it\n    className: " + className + "\n    options: {" + options +
                      "}\nstreams: [{from: in, to: it}]",
                  cause);
  }
  void expectOfStreams(const std::string& streams, const std::string& cause) const {
    expectMistake(kLineSpout + "bolts: [{id: out, className: PrintBolt}]\nstreams:\n" + streams, cause);
  }
};

TEST_F(YamlMistakes, InTheShape) {
  expectMistake("^spots: []", "takes no 'spots'; did you mean 'spouts'?");
  expectMistake("spouts:\n  ^id: in", "a list, with a '-'");
  expectMistake("spouts: [^in]", "a spout takes a map");
  expectMistake("spouts: [^{id: in}]", "a spout needs 'className'");
  expectMistake("^name: a", "has no spout");
  expectOfSpout("^classname: LineSpout", "did you mean 'className'?");
  expectOfSpout("className: LineSpout, ^paths: a", "no 'paths'; it takes id, className, parallelism, options");
  expectOfSpout("className: ^LinesSpout", "no class 'LinesSpout'; did you mean 'LineSpout'?");
  expectOfSpout("className: ^PrintBolt", "PrintBolt belongs under bolts");
  expectOfSpout("className: LineSpout, parallelism: ^0", "a whole number from 1 to 65535, not '0'");
  expectOfSpout("className: LineSpout, parallelism: ^99999999999999999999", "a whole number");
  expectMistake("spouts:\n- id: in\n  className: LineSpout\n  ^parallelism:\nbolts:", "not nothing");
  expectMistake(kLineSpout + "bolts: [{id: ^in, className: PrintBolt}]", "duplicate id");
  expectMistake("spouts: [{id: ^__in, className: LineSpout}]", "reserved");
}

TEST_F(YamlMistakes, WhatFluxHasIsRefusedByName) {
  for (const std::string key : {"components", "includes", "topologySource", "workerHooks"}) {
    expectMistake(kLineSpout + "^" + key + ": []", "does not have Flux's '" + key + "'");
  }
  expectOfSpout("className: LineSpout, ^properties: []", "Flux's 'properties'");
  expectOfSpout("className: LineSpout, constructorArgs: [{^ref: x}]", "Flux's 'ref'");
  expectOfSpout("className: LineSpout, configMethods: [{name: ^withRate}]", "and not 'withRate'");
  expectOfSpout("className: ^org.apache.storm.testing.TestWordSpout", "cannot run the Java class");
  expectOfBolt("^org.apache.storm.flux.wrappers.bolts.LogInfoBolt", "", "did you mean 'PrintBolt'?");
  expectOfStreams("- {from: in, to: out, grouping: {type: ^CUSTOM}}", "Flux's CUSTOM");
  expectOfStreams("- {from: in, to: out, grouping: {type: CUSTOM, ^customClass: {}}}", "Flux's 'customClass'");
}

TEST_F(YamlMistakes, InConfig) {
  expectMistake("config:\n  ^topology.worker: 2", "did you mean 'topology.workers'?");
  expectMistake("config:\n  topology.workers: ^two", "takes a whole number");
  expectMistake("config:\n  ^topology:\n    workers: 2", "written with dots");
  expectMistake("config:\n  mine: ^[a]", "mine takes text, not a list of 1");
  expectMistake(kLineSpout + "config: {^sketch.fields: lime}", "did you mean 'line'?");
  expectOfSpout("className: LineSpout, config: {^topology.workers: 2}", "holds for the whole topology");
  expectOfSpout("className: LineSpout, tickInterval: ^1us", "100 µs or more");
  expectMistake("config: {topology.guarantee: exactly-once}\nspouts: [{id: ^in, className: LineSpout}]",
                "cannot rewind");
}

TEST_F(YamlMistakes, InOptions) {
  expectOfSpout("className: LineSpout, options: {^path: a}", "LineSpout takes no 'path'; did you mean 'paths'?");
  expectOfSpout("className: LineSpout, options: {follow: ^1}", "follow takes true or false");
  expectOfSpout("className: LineSpout, options: {rate: ^nan}", "rate takes a number");
  expectOfSpout("className: LineSpout, options: {splitBytes: ^5MB}", "KiB, MiB or GiB");
  expectOfSpout("className: LineSpout, options: {paths: ^~/a}", "'~'");
  expectOfSpout("className: LineSpout, constructorArgs: [a, ^b]", "no more arguments than paths");
  expectOfSpout("className: LineSpout, constructorArgs: [a], options: {^paths: b}", "also given by constructorArgs");
  expectOfSpout("className: FileSpout, options: {delay: ^30}", "in us, ms, s, min or h");
  expectOfSpout("className: FileSpout, options: {delay: ^1e300h}", "up to 100 years");
  expectOfSpout("className: FileSpout, options: {columns: [a: ^Float]}", "one of Auto, Text, Integer, Number");
  expectOfSpout("className: FileSpout, options: {format: {delimiter: ^ab}}", "one ASCII character");
  expectOfSpout("className: FileSpout, options: {format: {nulls: [NA, ^null]}}", "not nothing");
  expectOfSpout("className: SocketSpout, options: {host: a, port: ^65536}", "from 1 to 65535");
  expectOfSpout("className: SocketSpout, options: {port: 1, ^listen: 2}", "either listen, or host and port");
  expectOfBolt("^BernoulliSampler", "", "BernoulliSampler needs 'rate'");
  expectOfBolt("BernoulliSampler", "^rat: 5%", "did you mean 'rate'?");
  expectOfBolt("BernoulliSampler", "rate: ^5", "such as 0.05 or 5%");
  expectOfBolt("PrintBolt", "^descriptor: 2", "takes no 'descriptor'");
  expectOfBolt("Estimator", "aggregates: [^avg: line]", "not 'avg'");
  expectOfBolt("Estimator", "aggregates: [count: ^line]", "count takes no arguments");
  expectOfBolt("Estimator", "aggregates: [{sum: a, ^mean: b}]", "'mean' is out of place");
  expectOfBolt("Estimator", "aggregates: [quantile: ^[line, 0.9]]", "several by name");
  expectOfBolt("ReservoirSampler", "size: ^0.05", "a share written as 5% is");
  expectOfBolt("StratifiedSampler", "keys: line, size: 9, equal: true, ^neyman: line", "either equal or neyman");
  expectOfBolt("WindowAggregate", "window: ^1min", "such as {Tumbling: 1min}");
  expectOfBolt("WindowAggregate", "window: {^Tumbing: 1s}", "did you mean 'Tumbling'?");
  expectOfBolt("WindowAggregate", "window: {Sliding: ^1s}", "Sliding needs 'slide'");
  expectOfBolt("WindowAggregate", "window: {Tumbling: ^0s}", "size takes a time above 0");
}

TEST_F(YamlMistakes, ThatComponentsFind) {
  const std::string whole = "window: GlobalWindow, aggregates: ";
  expectOfSpout("className: LineSpout, options: {rate: ^-1}", "rate");
  expectOfSpout("className: FileSpout, options: {paths: ^absent.csv}", "absent.csv");
  expectOfBolt("BernoulliSampler", "rate: ^0%", "a sampling rate must be above 0");
  expectOfBolt("KeyHashSampler", "rate: 1, keys: [^lime]", "did you mean 'line'?");
  expectOfBolt("Estimator", "aggregates: [count, sum: line, mean: ^lime]", "did you mean 'line'?");
  expectOfBolt("Estimator", "aggregates: [quantile: {field: line, rank: ^100%}]", "the rank of a quantile");
  expectOfBolt("Estimator", "aggregates: count, within: ^0", "above 0 and below 1");
  expectOfBolt("WindowAggregate", whole + "count, groupBy: ^it", "no field 'it'");
  expectOfBolt("WindowAggregate", whole + "[top: {field: line, k: ^999999999}]", "top() keeps");
  expectOfBolt("WindowAggregate", whole + "[ApproxDistinct: {field: line, error: ^90%}]", "takes an error from");
  expectOfBolt("WindowAggregate", "window: {CalendarDays: ^Mars/Olympus}", "Mars/Olympus");
  expectMistake(kLineSpout + "bolts: [{id: ^it, className: Estimator}]\nstreams: [{from: in, to: it}]",
                "nothing to estimate");

  folder.write("table.csv", "line,price\na,1\n");
  expectOfBolt("TableJoin", "path: table.csv, on: {field: ^lime, column: line}", "did you mean 'line'?");
  expectOfBolt("TableJoin", "path: table.csv, on: {field: line, column: ^lime}", "no column 'lime'");
  expectOfBolt("TableJoin", "path: table.csv, on: line, columns: [^prize: Number]", "did you mean 'price'?");
}

TEST_F(YamlMistakes, InKafkaAndShellComponents) {
  const std::string kafka = "className: KafkaSpout, options: {brokers: '127.0.0.1:1', ";
  expectOfSpout(kafka + "topics: [good, ^'not good']}", "cannot name a Kafka topic");
  expectOfSpout(kafka + "topics: a, ^matching: b}", "either topics or matching");
  expectOfSpout(kafka + "topics: a, json: ^true}", "json takes the columns to read");
  expectOfSpout(kafka + "topics: a, bytes: no, json: [a], ^csv: [a]}", "either json or csv");
  expectOfBolt("KafkaSink", "brokers: '127.0.0.1:1', topic: a, text: line, ^json: yes", "either text or json");
  expectOfSpout(kafka + "matching: ^'(a'}", "'(a'");
  expectOfSpout(kafka + "topics: a, startAt: ^Newest}", "one of Earliest, Latest");
  expectOfSpout(kafka + "topics: a, startAt: ^2024-02-30}", "a time such as");
  expectOfSpout(kafka + "topics: a, startAt: ^03/04/2024}", "a time such as");
  expectOfSpout(kafka + "topics: a, set: {^sasl.usernam: me}}", "did you mean 'sasl.username'?");
  expectOfBolt("KafkaSink", "brokers: '127.0.0.1:1', topic: a, key: ^lime", "did you mean 'line'?");

  expectOfBolt("ShellBolt", "command: ^python3 split.py", "a list of words");
  expectOfBolt("ShellBolt", "command: ^[]", "a program and its arguments");
  expectOfBolt("ShellBolt", "command: [sh, -c, ^'echo ${HOME}']", "$${HOME} is the text itself");
  expectOfBolt("ShellBolt", "command: cat, fields: [^a, a]", "has the field 'a' twice");
  expectOfBolt("ShellBolt", "command: cat, declareStream: {^__mine: a}", "reserved");
  expectOfBolt("ShellBolt", "command: cat, setEnv: {^a=b: c}", "environment variable");
}

TEST_F(YamlMistakes, InStreams) {
  expectOfStreams("- {from: ^inn, to: out}", "did you mean 'in'?");
  expectOfStreams("- {from: in, to: ^uot}", "no bolt 'uot'; did you mean 'out'?");
  expectOfStreams("- {from: out, to: ^in}", "is a spout");
  expectOfStreams("- ^{to: out}", "a stream needs 'from'");
  expectOfStreams("- {from: in, to: out, grouping: ^RANDOM}", "one of SHUFFLE");
  expectOfStreams("- {from: in, to: out, grouping: ^FIELDS}", "needs its fields");
  expectOfStreams("- {from: in, to: out, grouping: {type: ALL, args: ^[line]}}", "only the types FIELDS");
  expectOfStreams("- {from: in, to: out, grouping: {streamId: ^dead}}", "declares no stream 'dead'");
  expectOfStreams("- {from: in, to: out}\n- ^{from: in, to: out}", "subscribes twice");
  expectOfStreams(
      "- {from: in, to: out, grouping: {type: FIELDS, streamId: dead-letter, args: [file]}}\n"
      "- {from: in, to: out, grouping: {type: FIELDS, args: [line, ^file]}}",
      "no field 'file'");
  expectMistake(kLineSpout + "bolts: [{id: ^out, className: PrintBolt}]", "no input that comes from a spout");
  expectMistake(kLineSpout +
                    "bolts: [{id: it, className: Estimator, parallelism: 2, options: {aggregates: count}}]\n"
                    "streams: [{from: in, to: it, grouping: ^SHUFFLE}]",
                "would split a group");
}

}  // namespace
}  // namespace bora::test
