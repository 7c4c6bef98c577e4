#include "tests/sql_queries/memory_tables.hpp"

#include <mutex>

namespace bora::test {

struct MemoryTable::Content {
  std::mutex mutex;
  Rows rows;
  bool isOpen = false;
  std::size_t rowsRead = 0;
};

class MemoryTable::Reader final : public Spout {
 public:
  Reader(std::shared_ptr<Content> content, std::vector<std::size_t> columns, Fields fields,
         std::optional<std::size_t> eventTime)
      : content_(std::move(content)), columns_(std::move(columns)), fields_(std::move(fields)), eventTime_(eventTime) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare(fields_);
    out.declareRewindable();
  }

  void open(TaskContext& context) override {
    split_ = std::to_string(context.taskIndex());
    stride_ = static_cast<std::size_t>(context.taskCount());
    const auto saved = context.savedProgress().find(split_);
    next_ = std::stoul(saved != context.savedProgress().end() ? saved->second : split_);
  }

  void nextTuple(SpoutCollector& out) override {
    std::unique_lock lock{content_->mutex};
    if (next_ >= content_->rows.size()) {
      if (!content_->isOpen) out.finish();
      return;
    }
    const Values row = content_->rows[next_];
    ++content_->rowsRead;
    lock.unlock();

    next_ += stride_;
    Values wanted;
    wanted.reserve(columns_.size());
    for (const std::size_t column : columns_) wanted.push_back(row.at(column));
    const bool isTimed = eventTime_ && !row.at(*eventTime_).isNull();
    (isTimed ? out.at(row[*eventTime_].as<Time>()) : out).emitValues(wanted);
  }

  void saveProgress(SplitProgress& changes) override { changes[split_] = std::to_string(next_); }

 private:
  std::shared_ptr<Content> content_;
  std::vector<std::size_t> columns_;
  Fields fields_;
  std::optional<std::size_t> eventTime_;
  std::string split_;
  std::size_t stride_ = 1;
  std::size_t next_ = 0;
};

MemoryTable::MemoryTable(std::string name, sql::Schema schema, Rows rows, const TableOptions& options)
    : Table({std::move(name), std::move(schema), options.isBounded, options.eventTime}),
      options_(options),
      content_(std::make_shared<Content>()) {
  content_->rows = std::move(rows);
  content_->isOpen = options.isOpen;
}

void MemoryTable::append(const Rows& rows) {
  const std::lock_guard lock{content_->mutex};
  content_->rows.insert(content_->rows.end(), rows.begin(), rows.end());
}

void MemoryTable::close() {
  const std::lock_guard lock{content_->mutex};
  content_->isOpen = false;
}

std::size_t MemoryTable::rowsRead() const {
  const std::lock_guard lock{content_->mutex};
  return content_->rowsRead;
}

sql::Table::Source MemoryTable::source(const std::vector<std::size_t>& columns, sql::Position /*position*/) const {
  Fields fields;
  fields.reserve(columns.size());
  for (const std::size_t column : columns) fields.push_back(description().schema.at(column).name);
  const auto reader = [content = content_, columns, fields, eventTime = options_.eventTime] {
    return std::make_unique<Reader>(content, columns, fields, eventTime);
  };
  const auto configure = [delay = options_.delay](SpoutDeclarer& spout) {
    if (delay) spout.setWatermarkDelay(*delay);
  };
  return {reader, options_.isParallel, configure};
}

sql::Table::Sink MemoryTable::sink(sql::Position position) const {
  throw sql::QueryError{position, "a table in memory cannot be written"};
}

MemoryTable& MemoryCatalog::add(const std::string& name, sql::Schema schema, Rows rows, const TableOptions& options) {
  return *(tables_[name] = std::make_shared<MemoryTable>(name, std::move(schema), std::move(rows), options));
}

std::shared_ptr<const sql::Table> MemoryCatalog::find(std::string_view name) const {
  const auto table = tables_.find(name);
  return table != tables_.end() ? table->second : nullptr;
}

std::vector<std::string> MemoryCatalog::names() const {
  std::vector<std::string> all;
  all.reserve(tables_.size());
  for (const auto& [name, table] : tables_) all.push_back(name);
  return all;
}

void MemoryCatalog::create(const sql::TableDefinition& definition) {
  add(definition.name, definition.schema);
}

}  // namespace bora::test
