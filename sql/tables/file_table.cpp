// Files, folders, globs and pipes.
#include <fmt/core.h>

#include <bora/file_sink.hpp>
#include <bora/file_spout.hpp>

#include "connectors/input_paths.hpp"
#include "connectors/source.hpp"
#include "sql/tables/connectors.hpp"
#include "sql/tables/pipe_sample.hpp"

namespace bora::sql {
namespace {

namespace fs = std::filesystem;

/// A `FileSink` as the plain `Bolt` that `Table::Sink` wants.
class FolderWriter final : public Bolt {
 public:
  explicit FolderWriter(FileSink sink) : sink_(std::move(sink)) {}

  void declareOutputFields(OutputDeclarer& out) override { sink_.declareOutputFields(out); }
  void prepare(TaskContext& context) override { sink_.prepare(context); }
  void execute(const Tuple& in, Collector& out) override {
    sink_.execute(in, nowhere_);
    out.ack(in);
  }
  void idle(Collector& /*out*/) override { sink_.idle(nowhere_); }
  void snapshot(const Checkpoint& checkpoint) override { sink_.snapshot(checkpoint); }
  void commit(CheckpointId id) override { sink_.commit(id); }
  void cleanup() override { sink_.cleanup(); }

 private:
  FileSink sink_;
  BasicCollector nowhere_{nullptr};  // a sink emits nothing
};

struct FileParts {
  /// With all but its columns.
  FileSpout spout;
  std::function<void(SpoutDeclarer&)> configure;
  FileSink sink;
  std::optional<std::string> optionAgainstWriting;
  /// Keeps a named pipe open.
  std::shared_ptr<const PipeSample> pipe;
};

class FileTable final : public ConnectorTable {
 public:
  FileTable(Description description, Traits traits, FileParts parts)
      : ConnectorTable(std::move(description), std::move(traits)), parts_(std::move(parts)) {}

  [[nodiscard]] Source source(const std::vector<std::size_t>& columns, Position /*position*/) const override {
    FileSpout spout = parts_.spout;
    spout.columns(columnsAt(description().schema, columns));
    return {detail::toFactory<Spout>(std::move(spout)), !traits().isReadOnce, parts_.configure};
  }

  [[nodiscard]] Sink sink(Position position) const override {
    const std::string& path = traits().path;
    const internal::PathKind kind = internal::kindOf(path);
    if (std::error_code missing;
        kind != internal::PathKind::Folder &&
        (kind == internal::PathKind::Glob || traits().isReadOnce || fs::exists(path, missing))) {
      refuseWriting(*this, position, "INSERT adds files to a folder, and its path is not one");
    }
    if (const auto& option = parts_.optionAgainstWriting) {
      refuseWriting(*this, position, fmt::format("its option {} is only for reading", *option));
    }
    return {detail::toFactory<Bolt>(FolderWriter{parts_.sink})};
  }

 private:
  FileParts parts_;
};

std::string pathOf(const Option& option, const fs::path& folder) {
  const std::string& written = option.text();
  if (written.empty()) option.reject("a path");
  if (written.starts_with("~/")) option.reject("a path in which no '~' needs expanding");
  return written == "-" ? written : internal::pathFrom(folder, written);
}

FileFormat formatOf(const TableDefinition& definition) {
  const Options options{definition};
  FileFormat format = spellingOf(options);
  options.apply("format", [&](const Option& option) {
    const bool isLines = option.text() == "jsonl";
    format.kind = isLines ? FileFormat::Kind::Json : option.choice<FileFormat::Kind>({"auto", "csv", "json"});
  });
  options.apply("header", [&](const Option& option) {
    if (option.isFlag() && option.flag()) return;
    format.header = option.isFlag() ? namesOf(definition.schema) : option.list();
    if (format.header.empty()) throw Error{"a file without a header needs its columns declared"};
  });
  return format;
}

FileSpout spoutOf(const Options& options, const std::string& path, const FileFormat& format,
                  const Table::Description& description) {
  FileSpout spout{path};
  spout.format(format);
  if (description.eventTime) spout.eventTime(description.schema[*description.eventTime].name);
  if (options.isTrue("follow")) spout.follow();
  if (options.isTrue("skip_bad_rows")) spout.emitErrors();
  options.refuseWithout("speed_up", "event_time");
  options.apply("delay", [&](const Option& option) { spout.delay(option.duration()); });
  options.apply("rate", [&](const Option& option) { spout.rate(option.positiveNumber()); });
  options.apply("speed_up", [&](const Option& option) { spout.speedUp(option.positiveNumber()); });
  options.apply("split_bytes", [&](const Option& option) { spout.splitBytes(option.bytes()); });
  return spout;
}

FileSink sinkOf(const Options& options, const std::string& path, const FileFormat& format) {
  FileSink sink{path};
  if (format.kind == FileFormat::Kind::Csv || (format.kind == FileFormat::Kind::Auto && path.ends_with(".csv"))) {
    sink.csv();
  }
  options.apply("roll_at", [&](const Option& option) { sink.rollAt(option.bytes()); });
  options.apply("roll_every", [&](const Option& option) { sink.rollEvery(option.positiveDuration()); });
  return sink;
}

}  // namespace

std::shared_ptr<const ConnectorTable> makeFileTable(const TableDefinition& definition, const fs::path& folder,
                                                    const FileFacts* facts) {
  const Options options{definition};
  options.allowOnly("file", withCommonOptions({"path", "encoding", "skip_lines", "header", "follow", "rate", "speed_up",
                                               "split_bytes", "roll_at", "roll_every"}));
  const FileFormat format = formatOf(definition);
  std::string path = facts != nullptr ? facts->path : pathOf(options["path"], folder);
  const bool follows = options.isTrue("follow");
  const bool isPipe = internal::isStream(path);

  Schema schema = facts != nullptr ? facts->schema : definition.schema;
  std::shared_ptr<const PipeSample> pipe;
  if (schema.empty()) {
    placingErrors(options["path"].position(), [&] {
      if (isPipe) pipe = std::make_shared<PipeSample>(path);
      schema = pipe ? pipe->schema(format) : schemaOfFiles(path, format, follows);
    });
    // Epoch numbers look like any others.
    options.apply("event_time", [&](const Option& option) { schema[option.columnOf(schema)].type = Type::Timestamp; });
  }
  if (pipe) path = pipe->path();

  Table::Description description = describeTable(definition, std::move(schema), !follows);
  const ConnectorTable::Traits traits{.path = path,
                                      .writtenPath = options["path"].text(),
                                      .isLive = follows || isPipe || options.findAny({"rate", "speed_up"}),
                                      .isReadOnce = isPipe,
                                      .cannotRewind = isPipe ? "a pipe cannot be read again" : ""};
  FileSpout spout = spoutOf(options, path, format, description);
  FileSink sink = sinkOf(options, path, format);
  auto configure = watermarkSettings(options);
  std::optional<std::string> obstacle = format.header.empty() ? optionAgainstWriting(options) : "header";
  return std::make_shared<FileTable>(
      std::move(description), traits,
      FileParts{std::move(spout), std::move(configure), std::move(sink), std::move(obstacle), std::move(pipe)});
}

}  // namespace bora::sql
