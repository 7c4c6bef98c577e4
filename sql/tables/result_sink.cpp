#include "sql/tables/result_sink.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <system_error>

#include "connectors/row_formats.hpp"
#include "connectors/table.hpp"

namespace bora::sql {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{64} << 10U;
/// Of aligned rows that wait for their columns' widths.
constexpr std::size_t kMaxGatheredRows = 10'000;
constexpr std::size_t kMaxGatheredBytes = std::size_t{8} << 20U;

bool mayNeedWords(const Field& field) {
  return field.type == Type::Interval || field.type == Type::Double;
}

/// Uses words for an interval, which would be printed as a count, and for NaN and the infinities, which would be
/// printed as null. A zero loses its sign, which it still has if no step has computed its row.
void writeShown(Encoder& shown, std::string_view value, const Field& field) {
  if (!mayNeedWords(field)) return shown.writeEncoded(value);
  Decoder in{value};
  const Datum datum = decode(in, field.type);
  if (datum.isNull) return shown.writeEncoded(value);
  if (field.type == Type::Double && std::isfinite(datum.real)) {
    return datum.real == 0 ? shown.writeDouble(0) : shown.writeEncoded(value);
  }
  std::string words;
  appendText(words, datum, field.type);
  shown.writeString(words);
}

/// Only its first task gets rows, and a reader that pauses holds the query back.
class ResultPrinter final : public Bolt {
 public:
  ResultPrinter(Schema schema, ResultFormat format, bool isLive)
      : schema_(std::move(schema)),
        format_(format),
        gathers_(format == ResultFormat::Aligned && !isLive),
        mayNeedWords_(std::ranges::any_of(schema_, mayNeedWords)) {}

  void prepare(TaskContext& context) override { context_ = &context; }

  void execute(const Tuple& in, Collector& out) override {
    mayNeedWords_ ? addInWords(in) : add(in);
    out.ack(in);
    if (text_.size() >= kBlockBytes || rows_.size() >= kMaxGatheredRows || rowBytes_ >= kMaxGatheredBytes) write();
  }

  void idle(Collector& /*out*/) override {
    if (!gathers_) write();
  }

  void snapshot(const Checkpoint& /*checkpoint*/) override { write(); }

  void finish(Collector& /*out*/) override {
    if (!hasRows_ && context_->taskIndex() == 0) text_ = headerOf(context_->inputs().front().stream.fields);
    write();
  }

 private:
  [[nodiscard]] std::string headerOf(const Fields& fields) const {
    if (format_ == ResultFormat::Csv) return internal::CsvLines::header(fields);
    if (format_ == ResultFormat::JsonLines) return {};
    std::string line;
    for (const std::string& field : fields) line += (line.empty() ? "" : "  ") + internal::forTerminal(field).text;
    return line + '\n';
  }

  void add(const Tuple& row) {
    const bool isFirst = !std::exchange(hasRows_, true);
    if (format_ == ResultFormat::JsonLines) return json_.append(text_, row);
    if (format_ == ResultFormat::Csv) {
      if (isFirst) text_ = headerOf(row.fields());
      return csv_.append(text_, row);
    }
    std::vector<internal::Table::Cell>& cells = rows_.emplace_back(row).cells;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      cells[i].number = schema_[i].type == Type::Integer || schema_[i].type == Type::Double;  // though this one be null
      rowBytes_ += cells[i].shown.text.size();
    }
  }

  void addInWords(const Tuple& in) {
    using detail::TupleAccess;
    Decoder values{TupleAccess::payload(in)};
    Encoder shown;
    for (std::size_t i = 0; i < in.size(); ++i) {
      const std::string_view value = values.readEncoded();
      i < schema_.size() ? writeShown(shown, value, schema_[i]) : shown.writeEncoded(value);
    }
    Tuple row;
    TupleAccess::view(row, TupleAccess::envelope(in), shown.bytes(), 0);
    add(row);
  }

  // A closed pipe raises SIGPIPE, which ends the process quietly.
  void write() {
    text_ += table_.format(rows_);
    rows_.clear();
    rowBytes_ = 0;
    for (std::string_view rest = text_; !rest.empty();) {
      if (const ssize_t count = ::write(STDOUT_FILENO, rest.data(), rest.size()); count >= 0) {
        rest.remove_prefix(static_cast<std::size_t>(count));
      } else if (pollfd request{STDOUT_FILENO, POLLOUT, 0}; errno == EAGAIN) {
        ::poll(&request, 1, -1);
      } else if (errno != EINTR) {
        context_->escalate("cannot write to standard output: " + std::generic_category().message(errno));
        break;
      }
    }
    text_.clear();
  }

  Schema schema_;
  ResultFormat format_;
  bool gathers_;
  bool mayNeedWords_;
  TaskContext* context_ = nullptr;
  bool hasRows_ = false;
  std::string text_;
  internal::JsonLines json_;
  internal::CsvLines csv_;
  internal::Table table_;
  std::vector<internal::Table::Row> rows_;
  std::size_t rowBytes_ = 0;
};

}  // namespace

ResultFormat usualResultFormat() {
  return ::isatty(STDOUT_FILENO) == 1 ? ResultFormat::Aligned : ResultFormat::JsonLines;
}

Table::Sink resultSink(const Schema& schema, ResultFormat format, bool isLive) {
  return {detail::toFactory<Bolt>(ResultPrinter{schema, format, isLive}), false};
}

}  // namespace bora::sql
