#include <bit>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include <bora/table_join.hpp>

#include "connectors/file_columns.hpp"
#include "connectors/formats/cell_reader.hpp"
#include "connectors/formats/file_sample.hpp"
#include "connectors/input_paths.hpp"
#include "connectors/lookup_table.hpp"
#include "connectors/split_reader.hpp"
#include "topology-api/text.hpp"

namespace bora {
namespace {

/// The types of value that can be equal to each other are of one kind.
enum class Kind : std::uint8_t { Text, Number, Bool, Time, Other };
constexpr std::array<std::string_view, 5> kKindNames{"text", "a number", "a bool", "a time", "bytes, a list or a map"};

Kind kindOf(ValueType type) {
  if (type == ValueType::String) return Kind::Text;
  if (type == ValueType::Int || type == ValueType::Double) return Kind::Number;
  if (type == ValueType::Bool) return Kind::Bool;
  return type == ValueType::Time ? Kind::Time : Kind::Other;
}

unsigned bitOf(Kind kind) {
  return 1U << static_cast<unsigned>(kind);
}

/// Adds one part to a key, so that 7 and 7.0 are the same. False for null and NaN, which equal nothing.
bool appendKeyPart(Encoder& key, Encoded part, ValueType type) {
  constexpr double kTwoTo63 = 9223372036854775808.0;
  if (type == ValueType::Double) {
    const double number = Decoder{part.bytes}.readDouble();
    if (std::isnan(number)) return false;
    if (number == std::trunc(number) && number >= -kTwoTo63 && number < 2 * kTwoTo63) {
      number < 0 ? key.writeInt(static_cast<std::int64_t>(number))
                 : key.writeUnsigned(static_cast<std::uint64_t>(number));
      return true;
    }
  }
  key.writeEncoded(part.bytes);
  return type != ValueType::Null;
}

bool hasFiles(const std::string& path) {
  try {
    const std::vector<internal::Match> matches = internal::expand(path, internal::kindOf(path));
    std::error_code ignored;
    return !matches.empty() && std::filesystem::is_regular_file(matches.front().path, ignored);
  } catch (const Error&) {
    return false;  // a folder that only the workers may list
  }
}

struct Table {
  internal::LookupTable rows;
  std::size_t addedColumns = 0;
  /// For each part of the key, the kinds of value that the table has there.
  std::vector<unsigned> kinds;
};

/// Holds the table for as long as any task uses it. A copy starts empty.
class SharedTable {
 public:
  SharedTable() = default;
  SharedTable(const SharedTable& /*other*/) {}
  SharedTable& operator=(const SharedTable&) = delete;

  template <class Load>
  std::shared_ptr<const Table> get(const Load& load) const {
    const std::lock_guard lock{mutex_};
    std::shared_ptr<const Table> table = table_.lock();
    if (!table) table_ = table = load();
    return table;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Table> table_;
};

}  // namespace

struct TableJoin::Settings {
  /// Of those that the file was asked for, which without `columns` are all, the ones that the output gets.
  [[nodiscard]] std::vector<Column> added(std::vector<Column> columns) const {
    if (!records.columns.empty()) return columns;
    for (const Column& key : keyColumns) {
      if (const auto position = internal::findColumn(key.name, internal::namesOf(columns))) {
        columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(*position));
      }
    }
    return columns;
  }
  /// Throws if the table lacks a column that is named. A table that only the workers have is left to them.
  void checkColumns() const {
    if (!hasFiles(paths.front())) return;
    internal::RecordPlan named{records.format, keyColumns};
    std::ranges::copy(records.columns, std::back_inserter(named.columns));
    static_cast<void>(declared.plan(paths, named, false, [](std::string_view /*absent*/) {}));
  }
  [[nodiscard]] std::shared_ptr<const Table> load(TaskContext& context) const;

  std::vector<std::string> paths;
  Fields keyFields;
  std::vector<Column> keyColumns;
  internal::RecordPlan records;
  bool left = false;
  std::string prefix;
  std::uint64_t maxBytes = kDefaultMaxBytes;
  internal::DeclaredColumns declared;
  SharedTable table;
};

std::shared_ptr<const Table> TableJoin::Settings::load(TaskContext& context) const {
  // Each row is read as its key, and then the added columns.
  internal::RecordPlan wanted{records.format, keyColumns};
  std::ranges::copy(added(declared.plan(paths, records, false).records.columns), std::back_inserter(wanted.columns));
  const internal::RowPlan plan =
      declared.plan(paths, wanted, false, [&](std::string_view text) { context.reportError(text); });
  const std::vector<internal::Source> sources = internal::inspectSources(paths, &records.format);
  internal::SplitReader reader{sources,
                               {.splitBytes = std::uint64_t{1} << 62,
                                .maxLineBytes = context.config().get<std::size_t>("topology.max.tuple.bytes"),
                                .taskIndex = 0,
                                .taskCount = 1,
                                .rows = &plan}};

  const auto loaded = std::make_shared<Table>();
  loaded->addedColumns = wanted.columns.size() - keyColumns.size();
  loaded->kinds.resize(keyColumns.size());
  internal::Line line;
  bool hasRows = false;
  for (internal::ReadResult result{}; (result = reader.next(line, true)) != internal::ReadResult::Ended;) {
    if (result != internal::ReadResult::Line) continue;
    if (line.fault != nullptr) throw Error{line.fault->describe(*line.position.source)};
    hasRows = true;
    Decoder values{line.row.values};
    Encoder key;
    bool canMatch = true;
    for (unsigned& kinds : loaded->kinds) {
      const Encoded part{values.readEncoded()};
      if (part.type() != ValueType::Null) kinds |= bitOf(kindOf(part.type()));
      canMatch = appendKeyPart(key, part, part.type()) && canMatch;
    }
    if (canMatch) loaded->rows.add(key.bytes(), values.readEncoded(loaded->addedColumns));
    if (loaded->rows.bytes() > maxBytes) {
      throw Error{
          fmt::format("the table in {} takes more than {} bytes of memory; name fewer columns() or raise maxBytes()",
                      line.position.source->label, maxBytes)};
    }
  }
  for (std::size_t index = 0; hasRows && index < keyColumns.size(); ++index) {
    if (loaded->kinds[index] != 0) continue;
    throw Error{fmt::format("the key {} is null or missing in every row of the table in {}, so nothing could match",
                            internal::quoted(keyColumns[index].name), sources.front().label)};
  }
  return loaded;
}

class TableJoin::Task {
 public:
  Task(const Settings& settings, TaskContext& context)
      : settings_(settings),
        table_(settings.table.get([&] { return settings.load(context); })),
        nulls_(table_->addedColumns, '\xc0') {}

  void execute(const Tuple& in, BasicCollector& out) {
    Encoder key;
    bool canMatch = true;
    for (std::size_t index = 0; index < settings_.keyFields.size(); ++index) {
      const auto part = in.get<Encoded>(settings_.keyFields[index]);
      const ValueType type = part.type();
      if (type != ValueType::Null) checkKind(index, part, kindOf(type));
      canMatch = appendKeyPart(key, part, type) && canMatch;
    }
    const internal::LookupTable::Entry* match = canMatch ? table_->rows.find(key.bytes()) : nullptr;
    if (match == nullptr && !settings_.left) return;

    // The first two hold all the values between them, so that none is taken apart.
    values_.resize(std::max<std::size_t>(2, in.size() + table_->addedColumns));
    values_[0].bytes = detail::TupleAccess::payload(in);
    const std::span values{values_.data(), in.size() + table_->addedColumns};
    if (match == nullptr) {
      values_[1].bytes = nulls_;
      out.emitValues(values);
    }
    for (; match != nullptr; match = match->next) {
      values_[1].bytes = match->values;
      out.emitValues(values);
    }
  }

 private:
  void checkKind(std::size_t index, Encoded part, Kind kind) const {
    const unsigned kinds = table_->kinds[index];
    if (kinds == 0 || (kinds & bitOf(kind)) != 0) return;
    std::string json;
    part.appendJson(json);
    throw ValueError{fmt::format(
        "field {} is {} ({}), which cannot match the table's column {}, where each value is {}; give that column its "
        "type in on()",
        internal::quoted(settings_.keyFields[index]), kKindNames[static_cast<std::size_t>(kind)],
        internal::abbreviated(json), internal::quoted(settings_.keyColumns[index].name),
        kKindNames[static_cast<std::size_t>(std::countr_zero(kinds))])};
  }

  const Settings& settings_;
  std::shared_ptr<const Table> table_;
  std::string nulls_;
  std::vector<Encoded> values_;
};

TableJoin::TableJoin(std::string path) : settings_(std::make_shared<Settings>()) {
  change().paths = {std::move(path)};
}

// Copies of a bolt share their settings, and with them the table, until one of them is changed.
TableJoin::Settings& TableJoin::change() {
  const auto changed = std::make_shared<Settings>(*settings_);
  settings_ = changed;
  return *changed;
}

TableJoin& TableJoin::on(std::string field, Column column) {
  Settings& settings = change();
  settings.keyFields.push_back(std::move(field));
  settings.keyColumns.push_back(std::move(column));
  return *this;
}

TableJoin& TableJoin::columns(std::vector<Column> wanted) {
  if (wanted.empty()) throw TopologyError{"a TableJoin's columns() needs at least one column"};
  change().records.columns = std::move(wanted);
  return *this;
}

TableJoin& TableJoin::format(FileFormat format) {
  change().records.format = std::move(format);
  return *this;
}

TableJoin& TableJoin::left() {
  change().left = true;
  return *this;
}

TableJoin& TableJoin::prefix(std::string text) {
  change().prefix = std::move(text);
  return *this;
}

TableJoin& TableJoin::maxBytes(std::uint64_t bytes) {
  change().maxBytes = bytes;
  return *this;
}

void TableJoin::declareOutputFields(OutputDeclarer& out) {
  const Settings& settings = *settings_;
  if (settings.keyFields.empty()) throw TopologyError{"a TableJoin needs on(), which names its key"};
  if (internal::isStream(settings.paths.front()))
    throw TopologyError{"a TableJoin's table must be in files, not a pipe"};
  Fields fields = out.inputFields();
  for (const std::string& field : settings.keyFields) {
    static_cast<void>(out.inputs().front().stream.positionOf(field));  // which throws
  }
  settings.checkColumns();
  for (const Column& column : settings.added(settings.declared.declare(settings.paths, settings.records, false))) {
    std::string name = settings.prefix + column.name;
    if (std::ranges::count(out.inputFields(), name) > 0) {
      throw TopologyError{fmt::format(
          "both the input and the table have {}; set a prefix() or leave it out of columns()", internal::quoted(name))};
    }
    fields.push_back(std::move(name));
  }
  out.declare(std::move(fields));
}

void TableJoin::prepare(TaskContext& context) {
  task_ = std::make_shared<Task>(*settings_, context);
}

void TableJoin::execute(const Tuple& in, BasicCollector& out) {
  task_->execute(in, out);
}

void TableJoin::cleanup() {
  task_.reset();
}

}  // namespace bora
