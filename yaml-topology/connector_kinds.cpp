// Files, sockets and standard output.
#include <bora/file_sink.hpp>
#include <bora/file_spout.hpp>
#include <bora/line_spout.hpp>
#include <bora/print_bolt.hpp>
#include <bora/socket_sink.hpp>
#include <bora/socket_spout.hpp>
#include <bora/table_join.hpp>

#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

constexpr int kMaxPort = 65'535;

std::vector<std::string> readPaths(const Call& call) {
  std::vector<std::string> paths;
  if (const auto given = call.find("paths")) {
    for (const Setting& item : given->items()) paths.push_back(item.inputPath());
  }
  return paths;
}

Column typedColumn(const Setting& member) {
  return Column{member.key(), member.choice<ColumnType>({"Auto", "Text", "Integer", "Number", "Bool", "Time"})};
}

/// `name`, or `name: Type`.
Column readColumn(const Setting& value) {
  if (!value.isMap()) return Column{value.text()};
  const std::vector<Setting> members = value.members();
  if (members.size() != 1) value.reject("a name, or one 'name: Type', for each column");
  return typedColumn(members.front());
}

LineSpout lineSpout(const Call& given) {
  return construct<LineSpout>(given, {"paths"}, [](const Call& call) { return LineSpout{readPaths(call)}; },
                              {{"splitBytes", with<&LineSpout::splitBytes, &Setting::bytes>},
                               {"follow", ifTrue<&LineSpout::follow>},
                               {"rate", with<&LineSpout::rate, &Setting::number>}});
}

FileSpout fileSpout(const Call& given) {
  return construct<FileSpout>(given, {"paths"}, [](const Call& call) { return FileSpout{readPaths(call)}; },
                              {{"columns", with<&FileSpout::columns, readColumns>},
                               {"format", with<&FileSpout::format, readFormat>},
                               {"eventTime", with<&FileSpout::eventTime, &Setting::text>},
                               {"delay", with<&FileSpout::delay, &Setting::duration>},
                               {"follow", ifTrue<&FileSpout::follow>},
                               {"rate", with<&FileSpout::rate, &Setting::number>},
                               {"speedUp", with<&FileSpout::speedUp, &Setting::number>},
                               {"splitBytes", with<&FileSpout::splitBytes, &Setting::bytes>},
                               {"emitErrors", ifTrue<&FileSpout::emitErrors>}});
}

SocketSpout connectOrListen(const Call& call) {
  const std::optional<Setting> listen = call.find("listen");
  if (!listen) return {call["host"].text(), call["port"].smallInteger(1, kMaxPort)};
  if (call.find("host") || call.find("port")) {
    throw YamlError{listen->node().keyAt, "a SocketSpout takes either listen, or host and port"};
  }
  const Call server = listen->arguments().taking({"port", "address", "maxClients"});
  const std::optional<Setting> clients = server.find("maxClients");
  return SocketSpout::listen(server["port"].smallInteger(0, kMaxPort),
                             server.read("address", &Setting::text).value_or("127.0.0.1"),
                             clients ? clients->smallInteger(1) : SocketSpout::kDefaultMaxClients);
}

SocketSpout socketSpout(const Call& given) {
  return construct<SocketSpout>(given, {"host", "port", "listen"}, connectOrListen,
                                {{"finishAtEof", ifTrue<&SocketSpout::finishAtEof>},
                                 {"maxLineBytes", with<&SocketSpout::maxLineBytes, &Setting::bytes>}});
}

void addKeys(TableJoin& join, const Setting& value) {
  for (const Setting& item : value.items()) {
    const Call key = item.arguments().taking({"field", "column"});
    join.on(key["field"].text(), readColumn(key.find("column").value_or(key["field"])));
  }
}

TableJoin tableJoin(const Call& given) {
  return construct<TableJoin>(given, {"path"}, [](const Call& call) { return TableJoin{call["path"].inputPath()}; },
                              {{"on", addKeys},
                               {"columns", with<&TableJoin::columns, readColumns>},
                               {"format", with<&TableJoin::format, readFormat>},
                               {"left", ifTrue<&TableJoin::left>},
                               {"prefix", with<&TableJoin::prefix, &Setting::text>},
                               {"maxBytes", with<&TableJoin::maxBytes, &Setting::bytes>}});
}

PrintBolt printBolt(const Call& given) {
  return construct<PrintBolt>(given, {}, byDefault);
}

FileSink fileSink(const Call& given) {
  return construct<FileSink>(given, {"folder"}, [](const Call& call) { return FileSink{call["folder"].outputPath()}; },
                             {{"csv", ifTrue<&FileSink::csv>},
                              {"rollAt", with<&FileSink::rollAt, &Setting::bytes>},
                              {"rollEvery", with<&FileSink::rollEvery, &Setting::positiveDuration>}});
}

SocketSink socketSink(const Call& given) {
  return construct<SocketSink>(
      given, {"host", "port"},
      [](const Call& call) { return SocketSink{call["host"].text(), call["port"].smallInteger(1, kMaxPort)}; },
      {{"text", with<&SocketSink::text, &Setting::text>}});
}

}  // namespace

std::vector<Column> readColumns(const Setting& value) {
  std::vector<Column> columns;
  if (value.isMap()) {
    std::ranges::transform(value.members(), std::back_inserter(columns), typedColumn);
  } else {
    std::ranges::transform(value.items(), std::back_inserter(columns), readColumn);
  }
  return columns;
}

FileFormat readFormat(const Setting& given) {
  using Format = FileFormat;
  return construct<Format>(
      given.arguments(), {"kind"},
      [](const Call& call) {
        const auto kind = call.find("kind");
        return Format{.kind = kind ? kind->choice<Format::Kind>({"Auto", "Csv", "Json"}) : Format::Kind::Auto};
      },
      {{"encoding",
        [](Format& format, const Setting& value) {
          format.encoding = value.choice<Format::Encoding>({"Auto", "Utf8", "Utf16Le", "Utf16Be", "Windows1252"});
        }},
       {"delimiter", assign<&Format::delimiter, &Setting::character>},
       {"decimalMark", assign<&Format::decimalMark, &Setting::character>},
       {"skipLines", [](Format& format, const Setting& value) { format.skipLines = value.smallInteger(0); }},
       {"header", assign<&Format::header, &Setting::texts>},
       {"nulls", assign<&Format::nulls, &Setting::texts>},
       {"dateOrder",
        [](Format& format, const Setting& value) {
          format.dateOrder = value.choice<Format::DateOrder>({"Auto", "DayFirst", "MonthFirst"});
        }},
       {"epoch",
        [](Format& format, const Setting& value) {
          format.epoch = value.choice<Format::Epoch>(
              {"Auto", "Seconds", "Milliseconds", "Microseconds", "Nanoseconds", "SpreadsheetDays"});
        }},
       {"timeZone", assign<&Format::timeZone, &Setting::text>}});
}

std::vector<Kind> connectorKinds() {
  return {kind<lineSpout>("LineSpout"),  kind<fileSpout>("FileSpout"), kind<socketSpout>("SocketSpout"),
          kind<tableJoin>("TableJoin"),  kind<printBolt>("PrintBolt"), kind<fileSink>("FileSink"),
          kind<socketSink>("SocketSink")};
}

}  // namespace bora::yaml
