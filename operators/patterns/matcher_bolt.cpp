// `execute` only buffers. All matching is done by a key's timers, so users' code never runs where an exception would
// replay a tuple into state that is half changed. A timer takes all that the watermark has passed, and not only its own
// instant, since timers that are set after input has ended may not fire.
#include <fmt/core.h>

#include <bora/state.hpp>

#include "operators/aggregate/ordered.hpp"
#include "operators/aggregate/query.hpp"
#include "operators/patterns/match_writer.hpp"
#include "operators/patterns/sequence.hpp"
#include "operators/saved_state.hpp"
#include "operators/window_shapes.hpp"

namespace bora {
namespace internal {
namespace {

constexpr std::chrono::nanoseconds kInstant{1};

std::string lateStreamOf(const StreamSchema& input, const Inputs& inputs) {
  if (input.fields == inputs.front().stream.fields) return std::string{kLateStream};
  return ownLateStream(input.component, input.name);
}

std::string_view valueAt(const WaitingEvent& event, std::size_t position) {
  Decoder in{event.tuple.payload};
  if (position > 0) in.readEncoded(position);
  return in.readEncoded();
}

class MatcherBolt final : public Bolt {
 public:
  explicit MatcherBolt(detail::MatcherQuery query) : query_(std::move(query)) {}

  void declareOutputFields(OutputDeclarer& out) override {
    const Inputs& inputs = out.inputs();
    checkMatcher(query_, inputs);
    MatchWriter::declare(query_, out);
    out.declareStream(kLateStream, inputs.front().stream.fields);
    for (const Subscription& input : inputs) {
      const std::string late = lateStreamOf(input.stream, inputs);
      if (late != kLateStream) out.declareStream(late, input.stream.fields);
    }
  }

  void prepare(TaskContext& context) override {
    context_ = &context;
    State& state = context.state();
    // State wants a key to start with a value for each field of the grouping, which for a single task may be any.
    const Fields& groupedBy = state.keyFields();
    Fields key = query_.groupBy;
    std::ranges::stable_sort(key, {}, [&](const std::string& field) { return std::ranges::find(groupedBy, field); });
    keySize_ = std::max({key.size(), groupedBy.size(), std::size_t{1}});
    for (const Subscription& input : context.inputs()) addInput(input.stream, key);

    keepSettings(context, describeMatcher(query_, context.inputs(), key));
    sequences_ = state.value<Sequence>("bora.sequences");
    timers_ = state.timers("bora.due", TimeDomain::Event);
    automaton_.emplace(query_.pattern, static_cast<std::size_t>(query_.maxPartialMatches));
    writer_.emplace(query_, context);
    matchedEarly_ = &context.metrics().counter("events_matched_early");
  }

  void execute(const Tuple& in, Collector& out) override {
    const std::uint32_t input = inputOf(in);
    if (!buffer(in, input)) divertLate(*context_, in, layouts_[input].lateStream, out);
    out.ack(in);
  }

  void onTimer(const Timer& timer, Collector& out) override {
    const BasicCollector rows = unanchored(out);
    const Automaton::Report report = [&](MatchFate fate, const Match& match, Time time) {
      writer_->write(fate, match, rows.at(time));
    };
    const Time watermark = context_->watermark();
    Sequence& sequence = sequences_[timer.key];
    sequence.revive(schemas_, query_.pattern.steps.size());
    if (sequence.due == timer.time) sequence.due.reset();
    if (sequence.expiry == timer.time) sequence.expiry.reset();
    while (!sequence.buffer.empty() && (sequence.buffer.earliest() < watermark || isOverfull(sequence))) {
      matchEarliest(sequence, report);
    }
    automaton_->expire(sequence.partials, watermark, report);
    keepOrForget(timer.key, sequence, watermark);
  }

 private:
  struct Layout {
    std::vector<std::size_t> key;
    std::vector<std::size_t> tieBreakers;
    std::string lateStream;
  };

  void addInput(const StreamSchema& stream, const Fields& key) {
    schemas_.push_back(std::make_shared<const StreamSchema>(stream));
    Layout& layout = layouts_.emplace_back();
    for (const std::string& field : key) layout.key.push_back(stream.positionOf(field));
    for (const std::string& field : query_.tieBreakers) layout.tieBreakers.push_back(stream.positionOf(field));
    layout.lateStream = lateStreamOf(stream, context_->inputs());
  }

  [[nodiscard]] std::uint32_t inputOf(const Tuple& tuple) const {
    const auto found = std::ranges::find_if(schemas_, [&](const auto& stream) {
      return stream->component == tuple.sourceComponent() && stream->name == tuple.sourceStream();
    });
    if (found != schemas_.end()) return static_cast<std::uint32_t>(found - schemas_.begin());
    throw TopologyError{fmt::format("its input from {} closes a cycle, and so has no watermark to be sorted behind",
                                    originOf(tuple.sourceComponent(), tuple.sourceStream()))};
  }

  /// Returns false if the tuple is late.
  bool buffer(const Tuple& tuple, std::uint32_t input) {
    const Time time = eventTimeOf(tuple, query_.pattern.within.value_or(kInstant));
    const Time watermark = context_->watermark();
    if (time < watermark) return false;

    key_.clear();
    for (const std::size_t position : layouts_[input].key) key_.append(tuple.get<Encoded>(position));
    for (std::size_t part = layouts_[input].key.size(); part < keySize_; ++part) key_.append(nullptr);
    Sequence& sequence = sequences_[key_];
    if (time < sequence.matchedUpTo) return false;

    sequence.buffer.add({StoredTuple::of(tuple), input});
    // A timer at the watermark fires before the next input.
    wakeBy(key_, sequence, sequence.due, isOverfull(sequence) ? watermark : time + kInstant);
    return true;
  }

  void matchEarliest(Sequence& sequence, const Automaton::Report& report) {
    sequence.matchedUpTo = sequence.buffer.earliest() + kInstant;
    sequence.buffer.takeEarliest(instant_);
    for (const WaitingEvent& waiting : instant_) {
      if (waiting.input >= schemas_.size()) rejectSavedState("an event is of an unknown input");
    }
    std::ranges::sort(instant_, [this](const WaitingEvent& a, const WaitingEvent& b) { return precedes(a, b); });
    for (const WaitingEvent& waiting : instant_) {
      const TupleView view{waiting.tuple, schemas_[waiting.input]};
      const Tuple& event = view.get();
      if (event.eventTime() >= context_->watermark()) noteMatchedEarly(event);
      automaton_->take(sequence.partials, event, {sequence.nextNumber++, waiting.input}, report);
    }
  }

  /// The order of two events with one time. It depends on nothing but what they hold.
  [[nodiscard]] bool precedes(const WaitingEvent& a, const WaitingEvent& b) const {
    for (std::size_t i = 0; i < query_.tieBreakers.size(); ++i) {
      const auto order =
          compareEach(valueAt(a, layouts_[a.input].tieBreakers[i]), valueAt(b, layouts_[b.input].tieBreakers[i]));
      if (std::is_neq(order)) return std::is_lt(order);
    }
    if (a.input != b.input) return a.input < b.input;
    const auto order = compareEach(a.tuple.payload, b.tuple.payload);
    return std::is_neq(order) ? std::is_lt(order) : a.tuple.payload < b.tuple.payload;
  }

  [[nodiscard]] bool isOverfull(const Sequence& sequence) const {
    return std::ssize(sequence.buffer.all()) > query_.maxBufferedEvents;
  }

  void noteMatchedEarly(const Tuple& event) {
    matchedEarly_->add();
    if (!isPowerOfTen(matchedEarly_->value())) return;
    context_->reportError(fmt::format(
        "{} has more events waiting for the watermark than maxBufferedEvents({}), so the oldest are matched early "
        "({} so far), and any that belong before them will be late; give the source a watermark delay, or a shorter "
        "one",
        keyOfEvent(query_.groupBy, event), query_.maxBufferedEvents, matchedEarly_->value()));
  }

  /// Sets the timers for what is left of a key, or drops the key if nothing is.
  void keepOrForget(const Key& key, Sequence& sequence, Time watermark) {
    if (!sequence.buffer.empty()) {
      wakeBy(key, sequence, sequence.due, clampedSum(sequence.buffer.earliest(), kInstant));
    } else if (sequence.matchedUpTo > watermark) {
      wakeBy(key, sequence, sequence.due, sequence.matchedUpTo);
    } else if (sequence.partials.empty()) {
      cancel(key, sequence, sequence.due);
      cancel(key, sequence, sequence.expiry);
      return sequences_.erase(key);
    }
    if (const auto deadline = automaton_->nextDeadline(sequence.partials)) {
      // Such a timer would fire at once, and for ever.
      if (*deadline <= watermark) throw std::logic_error{"a partial match has outlived its deadline"};
      wakeBy(key, sequence, sequence.expiry, *deadline);
    }
    sequence.trim();
  }

  /// Sees that `timer`, which is one of the sequence's two, comes at `time` or sooner.
  void wakeBy(const Key& key, Sequence& sequence, std::optional<Time>& timer, Time time) {
    if (timer && *timer <= time) return;
    cancel(key, sequence, timer);
    timers_.set(key, time);
    timer = time;
  }

  void cancel(const Key& key, Sequence& sequence, std::optional<Time>& timer) {
    // Two with one time are one to the engine.
    if (timer && sequence.due != sequence.expiry) timers_.cancel(key, *timer);
    timer.reset();
  }

  detail::MatcherQuery query_;
  TaskContext* context_ = nullptr;
  InputSchemas schemas_;
  std::vector<Layout> layouts_;
  std::size_t keySize_ = 0;
  ValueState<Sequence> sequences_;
  Timers timers_;
  std::optional<Automaton> automaton_;
  std::optional<MatchWriter> writer_;
  Counter* matchedEarly_ = nullptr;
  Key key_;
  std::vector<WaitingEvent> instant_;
};

}  // namespace
}  // namespace internal

std::unique_ptr<Bolt> PatternMatcher::operator()() const {
  return std::make_unique<internal::MatcherBolt>(query_);
}

}  // namespace bora
