// Reads the records of a JSON file.
#include <simdjson.h>

#include <map>
#include <set>

#include <fmt/core.h>

#include "connectors/formats/absent_members.hpp"
#include "connectors/formats/cell_reader.hpp"
#include "connectors/formats/json_framing.hpp"
#include "connectors/formats/json_mender.hpp"
#include "connectors/formats/json_values.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace dom = simdjson::dom;
using Type = dom::element_type;
using Frame = JsonFraming::Frame;

static_assert(RecordParser::kPadding >= simdjson::SIMDJSON_PADDING);

/// Objects that serve as maps may bring new names without end.
constexpr std::size_t kMaxMembers = 4096;

class ObjectParser {
 public:
  explicit ObjectParser(const FileSample& sample) : transcoder_(sample.format.encoding, sample.head) {
    if (parser_.allocate(4096, kMaxValueDepth + 1) != simdjson::SUCCESS) throw std::bad_alloc{};
  }

  /// `object` lasts until the next call. `padded` says that readable bytes follow `record`.
  std::optional<JsonFault> parse(std::string_view record, bool padded, dom::object& object) {
    if (record[0] != '{') {
      const std::string_view line = record.substr(0, findLineEnd(record, 0));
      return JsonFault{0, fmt::format("{} is not a JSON object", internal::quoted(abbreviated(line, 40)))};
    }
    if (!transcoder_.isWindows1252() &&
        parser_.parse(record.data(), record.size(), !padded).get(object) == simdjson::SUCCESS) {
      return std::nullopt;
    }
    if (auto fault = mendJson(record.substr(0, record.find_last_not_of(" \t\r\n") + 1), mended_)) return fault;
    const std::optional<std::string_view> text = transcoder_.toUtf8(mended_, converted_);
    if (!text) return JsonFault{findBadUtf8(record), fmt::format("the JSON {}", Transcoder::kNotUtf8)};
    const simdjson::error_code error = parser_.parse(text->data(), text->size(), true).get(object);
    if (error == simdjson::SUCCESS) return std::nullopt;
    return JsonFault{0, fmt::format("the JSON cannot be read: {}", simdjson::error_message(error))};
  }

 private:
  Transcoder transcoder_;
  dom::parser parser_;
  std::string mended_;
  std::string converted_;
};

/// A member whose own name has points counts before a nested one.
std::optional<dom::element> findMember(dom::object object, std::string_view path) {
  dom::element value;
  if (object.at_key(path).get(value) == simdjson::SUCCESS) return value;
  for (std::size_t point = path.find('.'); point != kNowhere; point = path.find('.', point + 1)) {
    if (dom::object inner; object.at_key(path.substr(0, point)).get(inner) == simdjson::SUCCESS) {
      if (const std::optional<dom::element> found = findMember(inner, path.substr(point + 1))) return found;
    }
  }
  return std::nullopt;
}

/// A string as it is, and anything else as JSON in `scratch`.
std::string_view textOf(dom::element value, std::string& scratch) {
  if (value.is_string()) return fromJson<std::string_view>(value);
  Encoder encoded;
  encodeJson(value, encoded);
  scratch.clear();
  Encoded{encoded.bytes()}.appendJson(scratch);
  return scratch;
}

/// What the sample shows of one member.
struct MemberSurvey {
  void add(dom::element value, const FileFormat& format) {
    if (value.is_string()) {
      const std::string_view text = trimmed(fromJson<std::string_view>(value));
      isNullCell(text, format.nulls) ? ++nullWords : ++strings;
      if (!isNullCell(text, format.nulls)) cells.add(text);
    } else if (value.is_number()) {
      ++numbers;
      const double number = fromJson<double>(value);
      hasFractions = hasFractions || value.type() == Type::DOUBLE;
      if (std::abs(number) < 9e18) cells.addInteger(static_cast<std::int64_t>(number));
    } else if (!value.is_null()) {
      ++(value.is_bool() ? bools : nested);
    }
  }

  [[nodiscard]] ColumnType type() const {
    const std::size_t all = strings + numbers + bools + nested;
    if (all == 0) return nullWords > 0 ? ColumnType::Text : ColumnType::Auto;
    if (all == strings) return cells.allAreDates() ? ColumnType::Time : ColumnType::Text;
    if (all == numbers) return hasFractions ? ColumnType::Number : ColumnType::Integer;
    return all == bools ? ColumnType::Bool : ColumnType::Auto;
  }

  ColumnSurvey cells{};
  std::size_t strings = 0;
  std::size_t nullWords = 0;
  std::size_t numbers = 0;
  std::size_t bools = 0;
  std::size_t nested = 0;
  bool hasFractions = false;
};

/// What the sample of one file shows.
struct JsonSurvey {
  /// Of all members of the records if none are `wanted`.
  JsonSurvey(const FileSample& sample, const JsonFraming& framing, Fields wanted) : paths(std::move(wanted)) {
    const bool allWanted = paths.empty();
    std::map<std::string, std::size_t, std::less<>> known;
    const auto list = [&](dom::object object) {
      for (const auto [key, value] : object) {
        if (names.size() == kMaxMembers || known.contains(key)) continue;
        known.emplace(key, names.size());
        names.emplace_back(key);
      }
    };
    if (allWanted) {
      forEachRecord(sample, framing, list);
      paths = names;
    }
    measure(sample, framing);
    if (allWanted || std::ranges::find(found, false) == found.end()) return;

    // As with a header, case and spaces do not count, unless the very name is there.
    forEachRecord(sample, framing, list);
    const Fields asWanted = paths;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (const auto position = found[i] ? std::nullopt : findColumn(paths[i], names)) paths[i] = names[*position];
    }
    if (paths != asWanted) measure(sample, framing);
    if (records == 1 && sample.atEnd && !wrapped.empty() && std::ranges::find(found, true) == found.end()) {
      throw Error{fmt::format("it is one JSON object, with its records in the member {}; save that array alone",
                              internal::quoted(wrapped))};
    }
  }

  template <class Visit>
  static void forEachRecord(const FileSample& sample, const JsonFraming& framing, const Visit& visit) {
    ObjectParser parser{sample};
    for (Frame frame{.end = framing.firstRecord()};
         (frame = framing.cut(sample.head, frame.end, sample.atEnd)).kind == Frame::Kind::Record;) {
      const bool padded = sample.head.size() - frame.end >= RecordParser::kPadding;
      dom::object object;
      if (!parser.parse(sample.head.substr(frame.begin, frame.end - frame.begin), padded, object)) visit(object);
    }
  }

  void measure(const FileSample& sample, const JsonFraming& framing) {
    members.assign(paths.size(), {});
    found.assign(paths.size(), false);
    records = 0;
    forEachRecord(sample, framing, [&](dom::object object) {
      if (++records == 1) {
        for (const auto [key, value] : object) {
          if (value.is_array() && value.at(0).is_object()) wrapped = key;
        }
      }
      for (std::size_t i = 0; i < paths.size(); ++i) {
        const std::optional<dom::element> value = findMember(object, paths[i]);
        found[i] = found[i] || value;
        if (value) members[i].add(*value, sample.format);
      }
    });
  }

  /// The wanted names as the file spells them.
  Fields paths;
  std::vector<MemberSurvey> members;
  std::vector<bool> found;
  /// Of the records' members, if some that is wanted was not found.
  Fields names;
  /// A member of the first record that is an array of objects.
  std::string wrapped;
  std::size_t records = 0;
};

void listPaths(dom::object object, const std::string& prefix, std::set<std::string>& paths) {
  for (const auto [key, value] : object) {
    if (paths.size() >= kMaxMembers) return;
    const std::string& path = *paths.insert(prefix + std::string{key}).first;
    if (value.is_object()) listPaths(fromJson<dom::object>(value), path + '.', paths);
  }
}

/// One letter is added, lost or changed, or two are swapped. Short names and numbered ones are often that close.
bool isSlipOf(std::string_view one, std::string_view other) {
  if (std::max(one.size() - (one.rfind('.') + 1), other.size() - (other.rfind('.') + 1)) < 4) return false;
  for (; !one.empty() && !other.empty() && lowerCase(one.front()) == lowerCase(other.front()); other.remove_prefix(1)) {
    one.remove_prefix(1);
  }
  for (; !one.empty() && !other.empty() && lowerCase(one.back()) == lowerCase(other.back()); other.remove_suffix(1)) {
    one.remove_suffix(1);
  }
  if (std::ranges::any_of(one, isDigit) || std::ranges::any_of(other, isDigit)) return false;
  return (one.size() < 2 && other.size() < 2) ||
         (one.size() == 2 && other.size() == 2 && one[0] == other[1] && one[1] == other[0]);
}

// A column with an inferred type has been seen in another file, and a near name that is wanted too is no slip.
void refuseMisspelt(const std::vector<Column>& columns, const JsonSurvey& survey, const FileSample& sample,
                    const JsonFraming& framing) {
  std::set<std::string> present;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (survey.found[i] || columns[i].inferred) continue;
    if (present.empty()) {
      JsonSurvey::forEachRecord(sample, framing, [&](dom::object object) { listPaths(object, "", present); });
    }
    for (const std::string& path : present) {
      if (!isSlipOf(columns[i].name, path) || std::ranges::count(survey.paths, path) > 0) continue;
      throw Error{fmt::format("its first records have no member {}{} If both exist, name both in columns()",
                              internal::quoted(columns[i].name), suggestion(columns[i].name, {&path, 1}))};
    }
  }
}

class JsonParser final : public RecordParser {
 public:
  JsonParser(const RecordPlan& plan, const FileSample& sample, const JsonFraming& framing)
      : framing_(framing), parser_(sample) {
    JsonSurvey survey{sample, framing, namesOf(plan.columns, plan.timeColumn)};
    refuseMisspelt(plan.columns, survey, sample, framing);
    std::vector<ColumnSurvey> cells(survey.members.size());
    std::ranges::transform(survey.members, cells.begin(), &MemberSurvey::cells);
    const ColumnSurvey votes = ColumnSurvey::combine(cells);
    const auto memberOf = [&](const Column& column, std::size_t i) {
      return Member{survey.paths[i],
                    {column, cells[i].spelling(votes, plan.format, DecimalMark::UsuallyPoint), plan.format}};
    };
    for (std::size_t i = 0; i < plan.columns.size(); ++i) members_.push_back(memberOf(plan.columns[i], i));
    if (!plan.timeColumn) return;
    time_ = memberOf({*plan.timeColumn, ColumnType::Time}, plan.columns.size());
    if (!survey.found.back()) timeSuggestion_ = suggestion(*plan.timeColumn, survey.names);
  }

  [[nodiscard]] std::size_t firstRecord() const override { return framing_.firstRecord(); }

  [[nodiscard]] std::size_t skip(std::string_view text, std::size_t least, bool atEnd) const override {
    return framing_.skip(text, least, atEnd);
  }

  Step next(std::string_view text, bool atEnd, Row& row, BadRow& bad) override {
    const Frame frame = framing_.cut(text, 0, atEnd);
    if (frame.kind == Frame::Kind::None) return {Outcome::None, frame.end};
    const std::optional<JsonFault> fault = frame.kind == Frame::Kind::Cut
                                               ? JsonFault{0, "the file ends before the ']' of its JSON array"}
                                               : read(text.substr(frame.begin, frame.end - frame.begin), row);
    if (!fault) return {Outcome::Row, frame.end};
    const std::size_t offset = frame.begin + fault->offset;
    // In a line of many records, the start of the line is gone, and the count starts where the record does.
    const std::size_t start = lineStart(text, 0, std::min(offset, text.size() - 1));
    const auto characters =
        std::ranges::count_if(text.substr(start, offset - start), [](char byte) { return (byte & 0xc0) != 0x80; });
    bad = {offset, static_cast<std::size_t>(characters) + 1, fault->cause};
    return {Outcome::Bad, frame.end};
  }

 private:
  struct Member {
    std::string path;
    CellReader reader;
  };

  std::optional<JsonFault> read(std::string_view record, Row& row) {
    dom::object object;
    if (auto fault = parser_.parse(record, true, object)) return fault;
    const Member* current = nullptr;
    std::optional<dom::element> value;
    try {
      Encoder& out = values_.emplace();
      for (const Member& member : members_) {
        current = &member;
        value = findMember(object, member.path);
        value ? write(*value, member.reader, out) : out.writeNull();
      }
      row = {out.bytes()};
      if (!time_) return std::nullopt;
      current = &*time_;
      value = findMember(object, time_->path);
      if (!value) {
        return JsonFault{0, fmt::format("the record has no member {} for its event time{}",
                                        internal::quoted(time_->path), timeSuggestion_)};
      }
      row.time = timeOf(*value, time_->reader);
      return std::nullopt;
    } catch (const BadValue& problem) {
      return JsonFault{locate(record, current->path), current->reader.blame(textOf(*value, scratch_), problem.what())};
    }
  }

  /// Where the value of `path` seems to be. simdjson keeps no positions.
  static std::size_t locate(std::string_view record, std::string_view path) {
    const std::string name = fmt::format("\"{}\"", path.substr(path.rfind('.') + 1));
    for (std::size_t at = record.find(name); at != kNowhere; at = record.find(name, at + 1)) {
      const std::size_t colon = record.find_first_not_of(" \t\r\n", at + name.size());
      if (colon != kNowhere && record[colon] == ':') return record.find_first_not_of(" \t\r\n", colon + 1);
    }
    return 0;
  }

  Time timeOf(dom::element value, const CellReader& reader) {
    if (value.type() == Type::INT64) return reader.timeOfInteger(fromJson<std::int64_t>(value));
    return reader.eventTime(textOf(value, scratch_));
  }

  void write(dom::element value, const CellReader& reader, Encoder& out) {
    const ColumnType type = reader.column().type;
    const bool numeric = type == ColumnType::Integer || type == ColumnType::Number;
    if (type == ColumnType::Auto || value.is_null()) return encodeJson(value, out);
    if (type == ColumnType::Text) return out.writeString(textOf(value, scratch_));
    if (numeric && value.type() == Type::INT64) return reader.writeInteger(fromJson<std::int64_t>(value), out);
    if (numeric && value.type() == Type::DOUBLE) return reader.writeReal(fromJson<double>(value), out);
    if (type == ColumnType::Bool && value.is_bool()) return out.writeBool(fromJson<bool>(value));
    reader.write(textOf(value, scratch_), out);
  }

  JsonFraming framing_;
  ObjectParser parser_;
  std::vector<Member> members_;
  std::optional<Member> time_;
  std::string timeSuggestion_;
  std::string scratch_;
  std::optional<Encoder> values_;
};

}  // namespace

std::unique_ptr<RecordParser> makeJsonParser(const RecordPlan& plan, const FileSample& sample) {
  const std::optional<JsonFraming> framing = JsonFraming::detect(sample);
  return framing ? std::make_unique<JsonParser>(plan, sample, *framing) : nullptr;
}

Fields absentJsonMembers(const std::vector<Column>& wanted, const FileSample& sample) {
  const std::optional<JsonFraming> framing = JsonFraming::detect(sample);
  if (!framing) return {};
  const JsonSurvey survey{sample, *framing, namesOf(wanted)};
  refuseMisspelt(wanted, survey, sample, *framing);
  Fields absent;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (survey.records > 0 && !survey.found[i]) absent.push_back(wanted[i].name);
  }
  return absent;
}

std::vector<Column> resolveJsonColumns(std::vector<Column> wanted, const FileSample& sample) {
  const std::optional<JsonFraming> framing = JsonFraming::detect(sample);
  if (!framing) return wanted;
  const JsonSurvey survey{sample, *framing, namesOf(wanted)};
  if (wanted.empty()) wanted.assign(survey.paths.begin(), survey.paths.end());
  for (std::size_t i = 0; i < wanted.size(); ++i) infer(wanted[i], survey.members[i].type());
  return wanted;
}

}  // namespace bora::internal
