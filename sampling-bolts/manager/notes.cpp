#include "sampling-bolts/manager/notes.hpp"

#include <bit>
#include <cmath>

#include <bora/error.hpp>

namespace bora::internal {
namespace {

constexpr std::int64_t kVersion = 2;

template <class Content>
constexpr std::string_view kPrefix = "goal/";
template <>
constexpr std::string_view kPrefix<TaskReport> = "goal.report/";
template <>
constexpr std::string_view kPrefix<Needs> = "goal.needs/";
template <>
constexpr std::string_view kPrefix<Route> = "goal.route/";
template <>
constexpr std::string_view kPrefix<GateRate> = "goal.gate/";
template <>
constexpr std::string_view kPrefix<Estimates> = "estimates/";

template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

// The format: each struct's members in this order. `io` is a `Writer` or a `Reader`.
void members(auto& io, Is<Goal> auto& it) {
  io(it.error, it.confidence, it.latency, it.cpu, it.ranking);
}
void members(auto& io, Is<Verdict> auto& it) {
  io(it.goal, it.share, it.shedFor, it.isAtFloor, it.latency, it.backlog, it.cpu);
}
void members(auto& io, Is<LastRows> auto& it) {
  io(it.windowEnd, it.worstError, it.anyMissed);
}
void members(auto& io, Is<TaskReport> auto& it) {
  io(it.needsHash, it.rows, it.rowsMissed, it.lastRows, it.kept, it.represented, it.lag, it.verdict);
}
void members(auto& io, Is<Window> auto& it) {
  io(it.start, it.end);
}
void members(auto& io, Is<Need> auto& it) {
  io(it.group, it.odds, it.population, it.excess, it.oddsInBlocks);
}
void members(auto& io, Is<Round> auto& it) {
  io(it.window, it.worst, it.groups);
}
void members(auto& io, Is<Needs> auto& it) {
  io(it.rounds);
}
void members(auto& io, Is<Route::Stage> auto& it) {
  io(it.component, it.depth, it.relief);
}
void members(auto& io, Is<Route> auto& it) {
  io(it.stages);
}
void members(auto& io, Is<GateRate> auto& it) {
  io(it.rate);
}
void members(auto& io, Is<EstimateRow::Result> auto& it) {
  io(it.value, it.low, it.high);
}
void members(auto& io, Is<EstimateRow> auto& it) {
  io(it.group, it.windowEnd, it.population, it.isReliable, it.results);
}
void members(auto& io, Is<Estimates> auto& it) {
  io(it.kept, it.represented, it.lastRows, it.aggregates, it.rows);
}

class Writer {
 public:
  void operator()(const auto&... values) { (write(values), ...); }
  [[nodiscard]] std::string_view bytes() const { return out_.bytes(); }

 private:
  void write(float number) { write(std::bit_cast<std::uint32_t>(number)); }
  void write(AnyNumber any) { write(any.number); }
  void write(Seconds span) { write(span.count()); }
  void write(std::chrono::nanoseconds span) { write(span.count()); }
  void write(Time time) { write(time.time_since_epoch()); }
  template <class T>
  void write(const std::optional<T>& value) {
    value ? write(*value) : out_.writeNull();
  }
  template <class T>
  void write(const std::vector<T>& values) {
    out_.beginList(values.size());
    for (const T& value : values) write(value);
  }
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      out_.writeInt(static_cast<std::int64_t>(value));
    } else if constexpr (std::is_aggregate_v<T>) {
      out_.writeBool(true);  // or a first member that is null would read as an absent struct
      members(*this, value);
    } else {
      Codec<T>::encode(out_, value);
    }
  }

  Encoder out_;
};

/// Throws `ValueError`. No number in a note but an `AnyNumber` is negative or NaN.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : in_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }
  [[nodiscard]] bool atEnd() const { return in_.atEnd(); }

 private:
  void require(bool isSound) const {
    if (!isSound) in_.reject("is out of range");
  }
  void read(double& number) {
    number = in_.readDouble();
    require(number >= 0);
  }
  void read(float& number) {
    number = std::bit_cast<float>(Codec<std::uint32_t>::decode(in_));
    require(number >= 0);
  }
  void read(AnyNumber& any) { any.number = in_.readDouble(); }
  void read(Seconds& span) {
    span = Seconds{in_.readDouble()};
    require(span.count() >= 0 && span < std::chrono::years{100});
  }
  void read(std::chrono::nanoseconds& span) { span = std::chrono::nanoseconds{in_.readInt()}; }
  void read(Time& time) { time = Time{std::chrono::nanoseconds{in_.readInt()}}; }
  void read(Goal::Kind& kind) { readEnum(kind, Goal::Kind::Cpu); }
  void read(Route::Relief& relief) { readEnum(relief, Route::Relief::Full); }
  template <class Enum>
  void readEnum(Enum& value, Enum last) {
    value = static_cast<Enum>(in_.readInt(0, static_cast<std::int64_t>(last)));
  }
  template <class T>
  void read(std::optional<T>& value) {
    if (!in_.readNull()) read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& values) {
    for (std::size_t left = in_.readListSize(); left > 0; --left) read(values.emplace_back());
  }
  template <class T>
  void read(T& value) {
    if constexpr (std::is_aggregate_v<T>) {
      require(in_.readBool());
      members(*this, value);
    } else {
      value = Codec<T>::decode(in_);
    }
  }

  Decoder in_;
};

bool isRate(double rate) {
  return rate > 0 && rate <= 1;
}

bool isSound(const Goal& goal) {
  checkGoal(goal);
  return asksForAnything(goal);
}
bool isSound(const TaskReport& report) {
  return std::isfinite(report.kept) &&
         (!report.verdict || (isSound(report.verdict->goal) && isRate(report.verdict->share)));
}
bool isSound(const Needs& needs) {
  return needs.rounds.size() <= Needs::kMaxRounds &&
         std::ranges::all_of(needs.rounds, [](const Round& round) { return round.groups.size() <= Round::kMaxGroups; });
}
bool isSound(const Route& route) {
  return !route.stages.empty();
}
bool isSound(const GateRate& gate) {
  return isRate(gate.rate);
}
bool isSound(const Estimates& estimates) {
  const auto isShort = [](const std::string& text) { return text.size() <= Estimates::kMaxTextBytes; };
  return std::isfinite(estimates.kept) && estimates.aggregates.size() <= Estimates::kMaxAggregates &&
         std::ranges::all_of(estimates.aggregates, isShort) && estimates.rows.size() <= Estimates::kMaxRows &&
         std::ranges::all_of(estimates.rows, [&](const EstimateRow& row) {
           return isShort(row.group) && row.results.size() == estimates.aggregates.size();
         });
}

}  // namespace

template <class Content>
Topic<Content>::Topic(std::string_view component) : name_(std::string{kPrefix<Content>}.append(component)) {}

template <class Content>
std::string Topic<Content>::encode(const Content& content) {
  Writer writer;
  writer(kVersion, content);
  return std::string{writer.bytes()};
}

template <class Content>
std::optional<Content> Topic<Content>::decode(std::string_view bytes) {
  try {
    Reader reader{bytes};
    std::int64_t version = 0;
    reader(version);
    if (version != kVersion) return std::nullopt;
    Content content;
    reader(content);
    if (!reader.atEnd() || !isSound(content)) return std::nullopt;
    return content;
  } catch (const Error&) {
    return std::nullopt;
  }
}

template <class Content>
std::vector<Content> Topic<Content>::read(const Board& board) const {
  std::vector<Content> contents;
  for (const Note& note : board.read(name_)) {
    if ((note.author == Note::kOperator) != std::same_as<Content, Goal>) continue;
    if (std::optional<Content> content = decode(note.bytes)) contents.push_back(std::move(*content));
  }
  return contents;
}

template class Topic<Goal>;
template class Topic<TaskReport>;
template class Topic<Needs>;
template class Topic<Route>;
template class Topic<GateRate>;
template class Topic<Estimates>;

}  // namespace bora::internal
