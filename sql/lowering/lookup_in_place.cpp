#include "sql/lowering/lookup_in_place.hpp"

#include <bora/board.hpp>
#include <bora/streams/event_clock.hpp>

#include "sql/lowering/row_key.hpp"
#include "sql/lowering/shared_table.hpp"
#include "streams/stages/plumbing.hpp"

namespace bora::sql {
namespace {

using detail::Stage;
using detail::TupleAccess;

bool hasNull(std::string_view key) {
  for (Decoder values{key}; !values.atEnd(); values.readEncoded()) {
    if (values.readNull()) return true;
  }
  return false;
}

std::string nullsOf(std::size_t count) {
  Encoder values;
  for (; count > 0; --count) values.writeNull();
  return std::string{values.bytes()};
}

class TableBuilder final : public Bolt {
 public:
  TableBuilder(const LookupInPlace& lookup, std::string topic)
      : rows_(lookup.rows), key_(lookup.table.keys), topic_(std::move(topic)) {}

  void prepare(TaskContext& context) override { board_ = &context.board(); }

  // A null equals nothing. With none in the table, the stream's need no care.
  void execute(const Tuple& in, Collector& out) override {
    const std::string_view row = TupleAccess::payload(in);
    if (const std::string_view key = key_.of(row); !hasNull(key)) rows_->add(key, row);
    out.ack(in);
  }

  // The board's lock orders this before the readers' first lookups.
  void finish(Collector& /*out*/) override {
    rows_->seal();
    board_->post(topic_, "ended");
  }

 private:
  std::shared_ptr<SharedTable> rows_;
  RowKey key_;
  std::string topic_;
  Board* board_ = nullptr;
};

class LookupStage final : public detail::ClockedStage, private detail::Output {
 public:
  LookupStage(const Steps& steps, LookupInPlace plan, std::unique_ptr<Stage> rest)
      : plan_(std::move(plan)),
        steps_(emittingStage(steps, plan_.stream.types, {})),
        hasSteps_(!steps.list.empty()),
        rest_(std::move(rest)),
        key_(plan_.stream.keys),
        padding_(nullsOf(plan_.table.types.size())) {}

  void declare(const Fields& /*input*/, OutputDeclarer& out) override { rest_->declare(plan_.fields, out); }

  void prepare(TaskContext& context) override {
    const StreamSchema schema{context.componentId(), std::string{kDefaultStream}, plan_.fields};
    view_.emplace(std::make_shared<const StreamSchema>(schema), context.taskId());
    rest_->prepare(context);
  }

  void follow(detail::EventClock& clock) override {
    if (auto* const clocked = dynamic_cast<ClockedStage*>(rest_.get())) clocked->follow(clock);
  }

  void push(const Tuple& in, BasicCollector& out) override {
    view_->heritage() = TupleAccess::envelope(in).heritage;
    out_ = &out;
    const bool isReady = !hasSteps_ && in.size() == plan_.stream.types.size();
    isReady ? lookUp(TupleAccess::payload(in)) : steps_->push(in, afterSteps_);
  }

  [[nodiscard]] bool setsTimes() const override { return rest_->setsTimes(); }
  [[nodiscard]] bool gathers() const override { return rest_->gathers(); }
  void drain(BasicCollector& out) override { rest_->drain(out); }

 private:
  [[nodiscard]] std::size_t findStream(std::string_view /*name*/) const override { return 0; }
  void emit(const detail::EmitOptions& /*options*/, std::string_view row, std::size_t /*count*/) override {
    lookUp(row);
  }

  void lookUp(std::string_view row) {
    const SharedTable::Entry* partner = plan_.rows->find(key_.of(row));
    if (partner == nullptr && plan_.keepsUnmatched) pushPair(row, padding_);
    for (; partner != nullptr; partner = partner->next) pushPair(row, partner->values());
  }

  void pushPair(std::string_view row, std::string_view partner) {
    Encoder pair;
    pair.writeEncoded(plan_.isTableLeft ? partner : row);
    pair.writeEncoded(plan_.isTableLeft ? row : partner);
    rest_->push(view_->show(pair.bytes(), plan_.fields.size()), *out_);
  }

  LookupInPlace plan_;
  std::unique_ptr<Stage> steps_;
  bool hasSteps_;
  std::unique_ptr<Stage> rest_;
  RowKey key_;
  std::string padding_;

  std::optional<internal::InputView> view_;
  BasicCollector afterSteps_{this};
  BasicCollector* out_ = nullptr;
};

}  // namespace

detail::Factory<Bolt> tableBuilder(const LookupInPlace& lookup, std::string topic) {
  return detail::toFactory<Bolt>(TableBuilder{lookup, std::move(topic)});
}

std::unique_ptr<Stage> lookupStage(const Steps& steps, LookupInPlace lookup, std::unique_ptr<Stage> rest) {
  return std::make_unique<LookupStage>(steps, std::move(lookup), std::move(rest));
}

}  // namespace bora::sql
