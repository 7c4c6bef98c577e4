// The links of the chains that run inside a task. A step hands each element to the next by one virtual call, as a
// pointer that lasts for that call. `Stream<T>` sees to it that neighbours agree on the type.
// A prototype is only read, by any thread. A clone is called on one thread at a time.
#pragma once

#include <bora/streams/event_clock.hpp>
#include <bora/streams/rows.hpp>

namespace bora::detail {

inline constexpr Time kNoTime = Time::min();

/// What travels with an element.
struct Flow {
  BasicCollector* out;
  EventClock* clock;
  Time time = kNoTime;
  /// What samplers know the element by, where its tuple does not say.
  std::optional<std::uint64_t> unit{};
  /// Which way the last `branch` chose.
  std::size_t way = 0;
};

/// The graph keeps a prototype of each step, and each task runs a clone.
class Step {
 public:
  Step() = default;
  Step(const Step&) = default;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  [[nodiscard]] virtual std::unique_ptr<Step> clone() const = 0;
  /// For the first step, when the topology is built. Throws `TopologyError`.
  virtual void check(const Fields& /*input*/) const {}
  virtual void prepare(TaskContext& /*context*/) {}
  /// The first step's element is a `Tuple`.
  virtual void push(const void* element, Flow& flow) = 0;
  virtual void onTimer(const Timer& /*timer*/, Flow& /*flow*/) {}
  [[nodiscard]] virtual bool gathers() const { return false; }
  virtual void drain(Flow& /*flow*/) {}

  void connect(Step& next) { next_ = &next; }

 protected:
  [[nodiscard]] Step& next() const { return *next_; }

 private:
  Step* next_ = nullptr;
};

template <class T>
const T& elementAt(const void* element) {
  return *static_cast<const T*>(element);
}

template <class Self, class Base = Step>
class Cloned : public Base {
 public:
  using Base::Base;
  [[nodiscard]] std::unique_ptr<Step> clone() const final {
    return std::unique_ptr<Step>{new Self(static_cast<const Self&>(*this))};
  }
};

/// Which fields of a tuple make an element.
struct Selection {
  /// If empty, all the fields in their order.
  Fields names{};
  /// How many that must be, if it is to be checked.
  std::optional<std::size_t> count{};
};

/// The start of a chain, which turns tuples into elements. All its inputs have the same fields.
class EntryStep : public Step {
 public:
  explicit EntryStep(Selection selection = {}) : selection_(std::move(selection)) {}

  void check(const Fields& input) const override;

 protected:
  /// Views in the result last until the next call.
  template <class Read>
  auto readFrom(const Tuple& tuple, const Read& read) {
    RowReader in{isInOrder_ ? TupleAccess::payload(tuple) : select(tuple)};
    try {
      return read(in);
    } catch (const ValueError& error) {
      reject(tuple, in.taken(), error);
    }
  }

 private:
  std::string_view select(const Tuple& tuple);
  [[noreturn]] void reject(const Tuple& tuple, std::size_t taken, const ValueError& error) const;

  Selection selection_;
  bool isInOrder_ = false;  // known from the first tuple on
  std::vector<std::size_t> positions_;
  std::vector<std::string_view> values_;
  std::string selected_;
};

/// An end of a chain, which emits on one of the component's streams.
class ExitStep : public Step {
 public:
  /// `isOffClock`: the task's watermarks follow an `eventTime` step that is not above this one.
  void open(std::string stream, std::size_t width, bool isOffClock);

 protected:
  [[nodiscard]] std::size_t width() const { return width_; }
  /// Emits the encoded values of the element that is passing.
  void send(std::string_view values, const Flow& flow) {
    checkClock(flow);
    emit(values, flow.time, flow);
  }
  void checkClock(const Flow& flow) const {
    if (isOffClock_ && flow.time != kNoTime) [[unlikely]]
      rejectTime();
  }
  void emit(std::string_view values, Time time, const Flow& flow);

 private:
  [[noreturn]] static void rejectTime();

  std::string stream_;
  std::optional<std::size_t> streamIndex_;
  std::size_t width_ = 0;
  bool isOffClock_ = false;
};

}  // namespace bora::detail
