// The steps that run users' functions, and those that read and write their elements.
// An `Emit` is for the thread of the call that it is given to.
#pragma once

#include <bora/streams/step.hpp>

namespace bora {

/// Hands elements to the rest of a stream. It lasts for the call that it was given to.
template <class T>
class Emit {
 public:
  Emit(detail::Step& next, detail::Flow& flow) : next_(&next), flow_(&flow) {}

  void operator()(const T& element) const { next_->push(std::addressof(element), *flow_); }

 private:
  detail::Step* next_;
  detail::Flow* flow_;
};

namespace detail {

/// Each task gets a copy of a user's function.
template <class F, class... Arguments>
concept Callable = std::is_copy_constructible_v<F> && std::is_invocable_v<F&, Arguments...>;

template <class F, class... Arguments>
using ResultOf = std::decay_t<std::invoke_result_t<F&, Arguments...>>;

template <class F, class... Arguments>
concept Producer = Callable<F, Arguments...> && !std::is_void_v<ResultOf<F, Arguments...>>;

template <class F, class Result, class... Arguments>
concept Yields = Callable<F, Arguments...> && std::is_convertible_v<std::invoke_result_t<F&, Arguments...>, Result>;

template <class F, class T>
concept Test = Callable<F, const T&> && std::is_constructible_v<bool, std::invoke_result_t<F&, const T&>>;

template <class F>
void prepareFunction([[maybe_unused]] F& function, [[maybe_unused]] TaskContext& context) {
  if constexpr (requires { function.prepare(context); }) function.prepare(context);
}

template <class Self, class F, class Base = Step>
class FunctionStep : public Cloned<Self, Base> {
 public:
  explicit FunctionStep(F function) : function_(std::move(function)) {}
  void prepare(TaskContext& context) override { prepareFunction(function_, context); }

 protected:
  template <class... Arguments>
  decltype(auto) call(Arguments&&... arguments) {
    return std::invoke(function_, std::forward<Arguments>(arguments)...);
  }

 private:
  F function_;
};

template <class T, class F>
struct MapStep final : FunctionStep<MapStep<T, F>, F> {
  using MapStep::FunctionStep::FunctionStep;
  void push(const void* element, Flow& flow) override {
    Emit<ResultOf<F, const T&>>{this->next(), flow}(this->call(elementAt<T>(element)));
  }
};

template <class T, class F>
struct FilterStep final : FunctionStep<FilterStep<T, F>, F> {
  using FilterStep::FunctionStep::FunctionStep;
  void push(const void* element, Flow& flow) override {
    if (this->call(elementAt<T>(element))) this->next().push(element, flow);
  }
};

/// For a function that emits, or one that returns a range or an optional.
template <class T, class U, class F>
struct FlatMapStep final : FunctionStep<FlatMapStep<T, U, F>, F> {
  using FlatMapStep::FunctionStep::FunctionStep;
  void push(const void* element, Flow& flow) override {
    Emit<U> emit{this->next(), flow};
    if constexpr (Callable<F, const T&, Emit<U>&>) {
      this->call(elementAt<T>(element), emit);
    } else if constexpr (kIsOptional<ResultOf<F, const T&>>) {
      if (const auto& item = this->call(elementAt<T>(element))) emit(*item);
    } else {
      for (auto&& item : this->call(elementAt<T>(element))) emit(item);
    }
  }
};

template <class T, class F>
struct ForEachStep final : FunctionStep<ForEachStep<T, F>, F> {
  using ForEachStep::FunctionStep::FunctionStep;
  void push(const void* element, Flow& /*flow*/) override { (void)this->call(elementAt<T>(element)); }
};

template <class T, class F>
struct TimeStep final : FunctionStep<TimeStep<T, F>, F> {
  using TimeStep::FunctionStep::FunctionStep;
  void push(const void* element, Flow& flow) override {
    const Time before = std::exchange(flow.time, this->call(elementAt<T>(element)));
    flow.clock->observe(flow.time);
    this->next().push(element, flow);
    flow.time = before;  // for the other readers of the stream above
  }
};

template <class T, class... Tests>
class BranchStep final : public Cloned<BranchStep<T, Tests...>> {
 public:
  explicit BranchStep(Tests... tests) : tests_(std::move(tests)...) {}

  void prepare(TaskContext& context) override {
    std::apply([&](Tests&... tests) { (prepareFunction(tests, context), ...); }, tests_);
  }
  void push(const void* element, Flow& flow) override {
    flow.way = 0;
    const auto passes = [&](auto& test) {
      if (std::invoke(test, elementAt<T>(element))) return true;
      ++flow.way;
      return false;
    };
    std::apply([&](Tests&... tests) { (void)(passes(tests) || ...); }, tests_);
    this->next().push(element, flow);
  }

 private:
  std::tuple<Tests...> tests_;
};

/// The elements between `keyBy` and the shuffle.
template <class K, class T>
struct Keyed {
  const K& key;
  const T& element;
};

template <class T, class F>
struct KeyStep final : FunctionStep<KeyStep<T, F>, F> {
  using KeyStep::FunctionStep::FunctionStep;
  void push(const void* element, Flow& flow) override {
    using K = ResultOf<F, const T&>;
    const K& key = this->call(elementAt<T>(element));
    const Keyed<K, T> keyed{key, elementAt<T>(element)};
    this->next().push(&keyed, flow);
  }
};

/// Takes the tuples of a `CountingSpout`, each a run of indexes, and makes an element of each index.
template <class F>
struct GenerateStep final : FunctionStep<GenerateStep<F>, F> {
  using GenerateStep::FunctionStep::FunctionStep;
  void push(const void* element, Flow& flow) override {
    const auto& run = elementAt<Tuple>(element);
    const auto end = run.get<std::uint64_t>(1);
    const Emit<ResultOf<F, std::uint64_t>> emit{this->next(), flow};
    for (auto index = run.get<std::uint64_t>(0); index < end; ++index) {
      flow.unit = index;
      emit(this->call(std::uint64_t{index}));
    }
  }
};

template <class T, T (*kRead)(RowReader&) = RowOf<T>::read>
struct ReadStep final : Cloned<ReadStep<T, kRead>, EntryStep> {
  using ReadStep::Cloned::Cloned;
  void push(const void* element, Flow& flow) override {
    Emit<T>{this->next(), flow}(this->readFrom(elementAt<Tuple>(element), [](RowReader& in) { return kRead(in); }));
  }
};

template <class T>
struct WriteStep final : Cloned<WriteStep<T>, ExitStep> {
  void push(const void* element, Flow& flow) override {
    Encoder out;
    RowOf<T>::write(out, elementAt<T>(element));
    // The stream of a plain window has no fields for `timing` and `retract`.
    this->send(kIsPane<T> ? Decoder{out.bytes()}.readEncoded(this->width()) : out.bytes(), flow);
  }
};

using PackElement = void (*)(Encoder& out, const void* element);

template <class T>
void packElement(Encoder& out, const void* element) {
  detail::pack(out, elementAt<T>(element));
}

/// Writes the key; then a number, unless `F` is `nullptr_t`; and then the element, if there is a way to.
template <class K, class T, class F = std::nullptr_t>
class KeyedWriteStep final : public FunctionStep<KeyedWriteStep<K, T, F>, F, ExitStep> {
 public:
  explicit KeyedWriteStep(PackElement packWhole, F number = nullptr)
      : KeyedWriteStep::FunctionStep(std::move(number)), packWhole_(packWhole) {}

  void push(const void* element, Flow& flow) override {
    const auto& keyed = elementAt<Keyed<K, T>>(element);
    Encoder out;
    detail::pack(out, keyed.key);
    if constexpr (!std::is_null_pointer_v<F>) detail::pack(out, this->call(keyed.element));
    if (packWhole_ != nullptr) packWhole_(out, std::addressof(keyed.element));
    this->send(out.bytes(), flow);
  }

 private:
  PackElement packWhole_;
};

}  // namespace detail
}  // namespace bora
