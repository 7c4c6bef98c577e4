#include "sql/tables/connector_catalog.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

enum class Connector : std::uint8_t { File, Socket, Kafka };

Connector connectorOf(const TableDefinition& definition) {
  const Options options{definition};
  if (const auto stated = options.find("connector")) return stated->choice<Connector>({"file", "socket", "kafka"});
  if (options.find("path")) return Connector::File;
  if (options.findAny({"brokers", "topic", "topics", "matching"})) return Connector::Kafka;
  if (options.findAny({"host", "port", "listen"})) return Connector::Socket;
  throw QueryError{definition.options.empty() ? definition.position : definition.options.front().position,
                   "a table needs to know where its rows are, as in WITH (path = 'flights.csv'), "
                   "WITH (host = 'localhost', port = 9999) or WITH (brokers = 'localhost:9092', topic = 'trades')"};
}

}  // namespace

void ConnectorCatalog::addFiles(const std::string& name, const std::string& path) {
  try {
    add({name, {}, {{"path", path}}}, {});
  } catch (const QueryError& error) {
    throw Error{fmt::format("table {}: {}", internal::quoted(name), error.what())};  // it has no place in the script
  }
}

std::shared_ptr<const Table> ConnectorCatalog::find(std::string_view name) const {
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second;
}

std::vector<std::string> ConnectorCatalog::names() const {
  Names all;
  for (const auto& [name, table] : tables_) all.push_back(name);
  return all;
}

void ConnectorCatalog::create(const TableDefinition& definition) {
  add(definition, folder_);
}

void ConnectorCatalog::add(const TableDefinition& definition, const std::filesystem::path& folder) {
  const std::string& name = definition.name;
  if (tables_.contains(name)) {
    throw QueryError{definition.position, fmt::format("there is a table {} already", internal::quoted(name))};
  }
  const auto known = known_.find(name);
  switch (connectorOf(definition)) {
    case Connector::File:
      tables_.emplace(name, makeFileTable(definition, folder, known == known_.end() ? nullptr : &known->second));
      break;
    case Connector::Socket:
      tables_.emplace(name, makeSocketTable(definition));
      break;
    case Connector::Kafka:
      tables_.emplace(name, makeKafkaTable(definition));
      break;
  }
}

}  // namespace bora::sql
