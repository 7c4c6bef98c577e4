// Lines over TCP.
#include <climits>

#include <fmt/core.h>

#include <bora/socket_sink.hpp>
#include <bora/socket_spout.hpp>

#include "connectors/kafka/value_parsers.hpp"
#include "sql/tables/connectors.hpp"
#include "sql/tables/rewritten_spout.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

using internal::kafka::ValueFormat;

constexpr int kMaxPort = 65'535;

enum class LineFormat : std::uint8_t { Json, Csv, Text };

struct LinePlan {
  LineFormat format = LineFormat::Json;
  internal::RecordPlan records;
  bool skipsBadRows = false;
};

/// Reads each line by itself, as a Kafka record is read. Empty lines are passed over.
class LineParser final : public RowRewriter {
 public:
  LineParser(const LinePlan& plan, TaskContext& context)
      : context_(context),
        parser_(makeValueParser(plan.format == LineFormat::Csv ? ValueFormat::Csv : ValueFormat::Json, plan.records)),
        skipsBadRows_(plan.skipsBadRows) {}

  std::optional<internal::Row> rewrite(std::string_view values) override {
    const std::string_view line = Decoder{values}.readString();
    if (line.empty()) return std::nullopt;
    try {
      return parser_->parse(line);
    } catch (const ValueError& error) {
      const std::string cause = fmt::format("the line {} is bad: {}", internal::quoted(line), error.what());
      if (!skipsBadRows_) throw InputError{cause};
      context_.metrics().counter("bad_rows").add();
      // The first is reported, then the tenth, the hundredth and so on.
      if (++badRows_ < 10 * badRowsReported_) return std::nullopt;
      badRowsReported_ = badRows_;
      context_.reportError(fmt::format("bad row {} is left out: {}", badRows_, cause));
      return std::nullopt;
    }
  }

 private:
  TaskContext& context_;
  std::unique_ptr<internal::kafka::ValueParser> parser_;
  bool skipsBadRows_;
  std::int64_t badRows_ = 0;
  std::int64_t badRowsReported_ = 0;
};

struct SocketParts {
  std::optional<SocketSpout> spout;
  /// With all but its columns.
  LinePlan plan;
  std::function<void(SpoutDeclarer&)> configure;
  /// Unset if the table listens.
  std::optional<SocketSink> sink;
};

class SocketTable final : public ConnectorTable {
 public:
  SocketTable(Description description, Traits traits, SocketParts parts)
      : ConnectorTable(std::move(description), std::move(traits)), parts_(std::move(parts)) {}

  [[nodiscard]] Source source(const std::vector<std::size_t>& columns, Position /*position*/) const override {
    detail::Factory<Spout> spout = detail::toFactory<Spout>(*parts_.spout);
    if (parts_.plan.format != LineFormat::Text) {
      LinePlan plan = parts_.plan;
      plan.records.columns = columnsAt(description().schema, columns);
      spout = rewritten(std::move(spout), internal::namesOf(plan.records.columns),
                        [plan](TaskContext& context) { return std::make_unique<LineParser>(plan, context); });
    }
    return {std::move(spout), false, parts_.configure};
  }

  [[nodiscard]] Sink sink(Position position) const override {
    if (!parts_.sink) refuseWriting(*this, position, "it listens, and INSERT needs the host and port of a server");
    if (parts_.plan.format == LineFormat::Csv) refuseWriting(*this, position, "a socket takes 'json' or 'text'");
    return {detail::toFactory<Bolt>(*parts_.sink), false};
  }

 private:
  SocketParts parts_;
};

void connectOrListen(const Options& options, SocketParts& parts) {
  options.refuseBoth("listen", "host");
  options.refuseBoth("listen", "port");
  options.refuseWithout("address", "listen");
  options.refuseWithout("max_clients", "listen");
  if (const std::optional<Option> listen = options.find("listen")) {
    const std::optional<Option> address = options.find("address");
    const std::optional<Option> clients = options.find("max_clients");
    parts.spout = SocketSpout::listen(listen->integer(0, kMaxPort), address ? address->text() : "127.0.0.1",
                                      clients ? clients->integer(1, INT_MAX) : SocketSpout::kDefaultMaxClients);
  } else {
    const std::string host = options["host"].text();
    const int port = options["port"].integer(1, kMaxPort);
    parts.spout.emplace(host, port);
    parts.sink.emplace(host, port);
  }
  if (options.isTrue("finish_at_eof")) parts.spout->finishAtEof();
  options.apply("max_line_bytes", [&](const Option& option) { parts.spout->maxLineBytes(option.bytes()); });
}

}  // namespace

std::shared_ptr<const ConnectorTable> makeSocketTable(const TableDefinition& definition) {
  const Options options{definition};
  options.allowOnly("socket", withCommonOptions({"host", "port", "listen", "address", "max_clients", "finish_at_eof",
                                                 "max_line_bytes", "accept_duplicates"}));
  SocketParts parts;
  placingErrors(definition.position, [&] { connectOrListen(options, parts); });

  const Schema schema = definition.schema.empty() ? Schema{{"line", Type::Text}} : definition.schema;
  LinePlan& plan = parts.plan;
  if (definition.schema.empty()) plan.format = LineFormat::Text;
  options.apply("format", [&](const Option& option) {
    plan.format = option.choice<LineFormat>({"json", "csv", "text"});
    if (plan.format == LineFormat::Text) return checkIsOneText(schema, option.position());
    if (definition.schema.empty()) throw Error{"the columns of a socket cannot be inferred; declare them"};
  });
  if (plan.format == LineFormat::Text && parts.sink) parts.sink->text(schema.front().name);
  plan.records.format = spellingOf(options);
  plan.records.format.header = namesOf(schema);
  plan.skipsBadRows = options.isTrue("skip_bad_rows");

  Table::Description description = describeTable(definition, schema, options.isTrue("finish_at_eof"));
  std::optional<std::chrono::nanoseconds> delay;
  if (description.eventTime) {
    plan.records.timeColumn = schema[*description.eventTime].name;
    delay = options.find("delay") ? options["delay"].duration() : std::chrono::nanoseconds{};
  }
  parts.configure = watermarkSettings(options, delay);
  const ConnectorTable::Traits traits{.cannotRewind = "a socket cannot be read again",
                                      .cannotCommit = options.isTrue("accept_duplicates") ? "" : kWritesAgain,
                                      .takesUpdates = plan.format != LineFormat::Text};
  return std::make_shared<SocketTable>(std::move(description), traits, std::move(parts));
}

}  // namespace bora::sql
