#include "metrics/reading_wire.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/topology.hpp"

namespace bora::internal {
namespace {

using std::chrono::nanoseconds;

constexpr std::int64_t kVersion = 1;
/// Small enough that a sum of a few times cannot overflow.
constexpr nanoseconds kLongestTime = std::chrono::years{50};
/// Lists take more room in memory than here, so the size of the bytes is too weak a bound.
constexpr std::uint64_t kMaxItems = 500'000;

template <class Given, class Type>
concept Is = std::same_as<std::remove_const_t<Given>, Type>;

// The layout, for both directions.

void members(Is<StreamReading> auto& stream, auto& wire) {
  auto& [emitted, transferred, executed, acked, failed, timedOut] = stream.traffic;
  auto& [complete, execute, process] = stream.latencies;
  wire(stream.component, stream.stream, stream.grouping, emitted, transferred, executed, acked, failed, timedOut,
       complete, execute, process);
}

void members(Is<ExecutorReading> auto& executor, auto& wire) {
  wire(executor.component, executor.isSpout, executor.firstTask, executor.lastTask, executor.hasEnded, executor.inputs,
       executor.outputs, executor.executedByTask, executor.errors, executor.late, executor.elapsed, executor.idle,
       executor.blocked, executor.cpu, executor.queueDelay, executor.queueBytes, executor.pending, executor.watermark,
       executor.own.counters, executor.own.gauges, executor.own.histograms);
}

void members(Is<CheckpointReading> auto& checkpoints, auto& wire) {
  wire(checkpoints.committed, checkpoints.failed, checkpoints.lastId, checkpoints.lastBytes, checkpoints.lastTime);
}

void members(Is<NoteReading> auto& note, auto& wire) {
  wire(note.topic, note.author, note.bytes);
}

void members(Is<WorkerReading> auto& worker, auto& wire) {
  wire(worker.topologyId, worker.index, worker.life, worker.pid, worker.elapsed, worker.cpu, worker.residentBytes,
       worker.executors, worker.checkpoints, worker.notes);
}

class Writer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  [[nodiscard]] std::string_view bytes() const { return out_.bytes(); }

 private:
  void put(bool value) { out_.writeBool(value); }
  void put(int value) { out_.writeInt(value); }
  void put(std::int64_t value) { out_.writeInt(value); }
  void put(std::uint64_t value) { out_.writeUnsigned(value); }
  void put(double value) { out_.writeDouble(value); }
  void put(nanoseconds value) { out_.writeInt(value.count()); }
  void put(Time value) { put(value.time_since_epoch()); }
  void put(const std::string& text) { out_.writeString(text); }
  void put(const Distribution& values) {
    (*this)(values.sum, values.buckets.size());
    int last = -Distribution::kLastBucket - 1;
    for (const auto& [bucket, count] : values.buckets) (*this)(bucket - std::exchange(last, bucket), count);
  }
  template <class Item>
  void put(const std::optional<Item>& item) {
    put(item.has_value());
    if (item) put(*item);
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const Item& item : items) put(item);
  }
  template <class Item>
  void put(const std::map<std::string, Item>& items) {
    put(items.size());
    for (const auto& [name, item] : items) (*this)(name, item);
  }
  void put(const auto& record) { members(record, *this); }

  Encoder out_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : in_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }
  [[nodiscard]] bool atEnd() const { return in_.atEnd(); }

 private:
  std::uint64_t size() {
    const std::uint64_t items = in_.readUnsigned();
    if (items > itemsLeft_) throw ValueError{fmt::format("it has more than {} items", kMaxItems)};
    itemsLeft_ -= items;
    return items;
  }

  void get(bool& value) { value = in_.readBool(); }
  void get(int& value) { value = static_cast<int>(in_.readInt(0, INT32_MAX)); }
  void get(std::int64_t& value) { value = in_.readInt(); }
  void get(std::uint64_t& value) { value = in_.readUnsigned(); }
  void get(double& value) { value = in_.readDouble(); }
  void get(nanoseconds& value) { value = nanoseconds{in_.readInt(0, kLongestTime.count())}; }
  void get(Time& value) { value = Time{nanoseconds{in_.readInt()}}; }
  void get(std::string& text) { text = in_.readString(); }
  void get(Distribution& values) {
    get(values.sum);
    int bucket = -Distribution::kLastBucket - 1;
    for (std::uint64_t left = in_.readUnsigned(); left > 0; --left) {
      bucket += static_cast<int>(in_.readInt(1, Distribution::kLastBucket - bucket));
      values.buckets.emplace_hint(values.buckets.end(), bucket, static_cast<std::uint64_t>(in_.readInt(1)));
    }
  }
  template <class Item>
  void get(std::optional<Item>& item) {
    if (!in_.readBool()) return;
    Item value{};
    get(value);
    item = value;
  }
  template <class Item>
  void get(std::vector<Item>& items) {
    for (std::uint64_t left = size(); left > 0; --left) get(items.emplace_back());
  }
  template <class Item>
  void get(std::map<std::string, Item>& items) {
    for (std::uint64_t left = size(); left > 0; --left) {
      std::string name{in_.readString()};
      get(items[std::move(name)]);
    }
  }
  void get(auto& record) { members(record, *this); }

  Decoder in_;
  std::uint64_t itemsLeft_ = kMaxItems;
};

void checkTasks(const ExecutorReading& executor) {
  const bool isRange = executor.firstTask <= executor.lastTask && executor.lastTask <= kMaxTasks;
  if (!isRange) throw ValueError{fmt::format("it has the tasks {} to {}", executor.firstTask, executor.lastTask)};
}

std::uint64_t itemsOf(const WorkerReading& reading) {
  std::uint64_t items = reading.executors.size() + reading.notes.size();
  for (const ExecutorReading& executor : reading.executors) {
    items += executor.inputs.size() + executor.outputs.size() + executor.executedByTask.size() +
             executor.own.counters.size() + executor.own.gauges.size() + executor.own.histograms.size();
  }
  return items;
}

struct Detail {
  std::string_view name;
  void (*leaveOut)(WorkerReading&);
};

/// In the order in which they go.
constexpr std::array kDetails{
    Detail{"users' histograms",
           [](WorkerReading& reading) {
             for (ExecutorReading& executor : reading.executors) executor.own.histograms.clear();
           }},
    Detail{"estimates and goals", [](WorkerReading& reading) { reading.notes.clear(); }},
    Detail{"users' counters and gauges",
           [](WorkerReading& reading) {
             for (ExecutorReading& executor : reading.executors) executor.own = {};
           }},
    Detail{"latencies",
           [](WorkerReading& reading) {
             for (ExecutorReading& executor : reading.executors) {
               for (StreamReading& input : executor.inputs) input.latencies = {};
               for (StreamReading& output : executor.outputs) output.latencies = {};
             }
           }},
    Detail{"counts by stream",
           [](WorkerReading& reading) {
             for (ExecutorReading& executor : reading.executors) executor.inputs = executor.outputs = {};
           }},
    Detail{"executors", [](WorkerReading& reading) { reading.executors.clear(); }},
};

}  // namespace

std::string encodeReading(const WorkerReading& reading) {
  Writer out;
  out(kVersion, reading);
  return std::string{out.bytes()};
}

WorkerReading decodeReading(std::string_view bytes) {
  if (bytes.size() > kMaxReadingBytes) {
    throw Error{fmt::format("a worker's reading has {} bytes, and the limit is {}", bytes.size(), kMaxReadingBytes)};
  }
  try {
    Reader in{bytes};
    std::int64_t version = 0;
    in(version);
    if (version != kVersion) {
      throw Error{fmt::format("a worker's reading has version {}, and this Bora reads version {}", version, kVersion)};
    }
    WorkerReading reading;
    in(reading);
    if (!in.atEnd()) throw ValueError{"it goes on past its end"};
    std::ranges::for_each(reading.executors, checkTasks);
    return reading;
  } catch (const ValueError& error) {
    throw Error{fmt::format("a worker's reading is malformed: {}", error.what())};
  }
}

FittedReading encodeReadingWithin(WorkerReading reading, std::size_t maxBytes) {
  FittedReading fitted{encodeReading(reading)};
  for (const Detail& detail : kDetails) {
    if (fitted.bytes.size() <= maxBytes && itemsOf(reading) <= kMaxItems) break;
    detail.leaveOut(reading);
    const std::size_t before = std::exchange(fitted.bytes, encodeReading(reading)).size();
    if (fitted.bytes.size() < before) fitted.leftOut.append(fitted.leftOut.empty() ? "" : "; ").append(detail.name);
  }
  return fitted;
}

}  // namespace bora::internal
