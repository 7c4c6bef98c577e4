// What the tables on files, sockets and Kafka share.
#pragma once

#include "sql/tables/options.hpp"

namespace bora::sql {

class ConnectorTable : public Table {
 public:
  /// What a script needs to know of a table, and a query does not.
  struct Traits {
    /// Of a file table.
    std::string path{};
    /// The same, before a script's folder was put in front.
    std::string writtenPath{};
    /// Its rows come when somebody else pleases, even if they end.
    bool isLive = true;
    /// What one reader takes is lost to the next.
    bool isReadOnce = false;
    /// Why reading it, and writing it, rule out exactly-once. Empty if they do not.
    std::string_view cannotRewind{};
    std::string_view cannotCommit{};
    /// What it writes has room for `retract`.
    bool takesUpdates = true;
    /// An option that holds a credential as it is, and not by `${env:NAME}`.
    std::optional<Position> secret{};
  };

  ConnectorTable(Description description, Traits traits) : Table(std::move(description)), traits_(std::move(traits)) {}

  [[nodiscard]] const Traits& traits() const { return traits_; }

 private:
  Traits traits_;
};

/// A `Traits::cannotCommit`.
inline constexpr std::string_view kWritesAgain =
    "it would get some rows again after a failure, and lacks accept_duplicates = true";

/// The options that every table takes, and `own`.
[[nodiscard]] Names withCommonOptions(Names own);

/// With the column that `event_time` names.
[[nodiscard]] Table::Description describeTable(const TableDefinition& definition, Schema schema, bool isBounded);

/// `Table::Source::configure`, for `idle_timeout`. `delay` is for a spout that gives no watermarks of its own.
[[nodiscard]] std::function<void(SpoutDeclarer&)> watermarkSettings(const Options& options,
                                                                    std::optional<std::chrono::nanoseconds> delay = {});

/// How cells are spelt. The connector sees to `kind` and `header`.
[[nodiscard]] FileFormat spellingOf(const Options& options);

/// An option that `spellingOf` obeys, and the writers of CSV cannot: they would write what the table does not read.
[[nodiscard]] std::optional<std::string> optionAgainstWriting(const Options& options);

[[nodiscard]] std::vector<Column> columnsAt(const Schema& schema, const std::vector<std::size_t>& positions);

/// Refuses a table of `format = 'text'` unless this is one column of text.
void checkIsOneText(const Schema& schema, Position position);

[[noreturn]] void refuseWriting(const Table& table, Position position, std::string_view reason);

}  // namespace bora::sql
