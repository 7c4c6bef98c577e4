#include "coordination/yaml_document.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "os/files.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Kind = YamlNode::Kind;

/// Comes with text that was copied from a web page, and looks like the space that YAML wants.
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

/// Ends at the first thing that is not UTF-16, with a byte that is not UTF-8 either.
std::string fromUtf16(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) throwErrno("convert from UTF-16");
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? text : text + '\xff';
}

/// A file's characters as yaml-cpp can be trusted with them: it takes some controls for the end of the file, and lets a
/// comment run on past a lone carriage return.
class Source {
 public:
  explicit Source(std::string bytes) {
    if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != '\0' && bytes[1] == '\0')) {
      bytes = fromUtf16(std::move(bytes), "UTF-16LE");
    } else if (bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == '\0' && bytes[1] != '\0')) {
      bytes = fromUtf16(std::move(bytes), "UTF-16BE");
    }
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    std::string_view rest = bytes;
    while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
    while (!rest.empty()) {
      if (rest.starts_with("\r\n")) rest.remove_prefix(1);
      const std::string_view character = rest.substr(0, utf8Length(rest));
      if (character.empty()) throw YamlError{end_, "this is neither UTF-8 nor UTF-16; save the file as UTF-8"};
      append(character == "\r" ? "\n" : character);
      rest.remove_prefix(character.size());
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string_view from(const YAML::Mark& mark) const {
    return std::string_view{text_}.substr(offsetOf(mark));
  }
  [[nodiscard]] std::string_view lineAt(const YAML::Mark& mark) const {
    const std::size_t offset = offsetOf(mark);
    const std::size_t start = offset == 0 ? 0 : text_.rfind('\n', offset - 1) + 1;
    return std::string_view{text_}.substr(start, text_.find('\n', offset) - start);
  }
  [[nodiscard]] YamlPosition positionOf(const YAML::Mark& mark) const {
    const std::size_t offset = offsetOf(mark);
    return offset < positions_.size() ? positions_[offset] : end_;
  }

 private:
  void append(std::string_view character) {
    const auto first = static_cast<unsigned char>(character[0]);
    if ((first < ' ' && first != '\n' && first != '\t') || first == 0x7f) {
      throw YamlError{end_, fmt::format("YAML cannot hold the control character {}", printable(character))};
    }
    text_ += character;
    positions_.resize(text_.size(), end_);
    end_ = first == '\n' ? YamlPosition{end_.line + 1, 1} : YamlPosition{end_.line, end_.column + 1};
  }

  [[nodiscard]] std::size_t offsetOf(const YAML::Mark& mark) const {
    return std::min(static_cast<std::size_t>(std::max(mark.pos, 0)), text_.size());
  }

  std::string text_;
  std::vector<YamlPosition> positions_;  // of each byte
  YamlPosition end_;
};

bool isPlainUtf8(std::string_view text) {
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = utf8Length(text);
    if (length == 0 || text[0] == '\0') return false;
  }
  return true;
}

/// A map's own members beat merged ones, and earlier merged ones beat later.
void settleKeys(YamlNode& map) {
  std::set<std::string> keys;
  for (const YamlNode& member : map.children) {
    if (keys.insert(member.key).second) continue;
    throw YamlError{member.keyAt, fmt::format("{} is set twice", internal::quoted(member.key))};
  }
  const auto merge = std::ranges::find(map.children, "<<", &YamlNode::key);
  if (merge == map.children.end()) return;
  std::vector<YamlNode> merged;
  for (const YamlNode& other : merge->kind == Kind::List ? merge->children : std::vector{*merge}) {
    if (other.kind != Kind::Map) throw YamlError{merge->keyAt, "<< takes maps, not " + other.describe()};
    for (const YamlNode& member : other.children) {
      if (keys.insert(member.key).second) merged.push_back(member);
    }
  }
  map.children.insert(map.children.erase(merge), merged.begin(), merged.end());
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Source& source) : source_(source) {}

  YamlNode root;
  YamlPosition lastScalar;

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (!std::exchange(hasStarted_, true)) return;
    throw YamlError{source_.positionOf(mark), "the file must be one YAML document of 'key: value' lines"};
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    YamlNode node{.at = source_.positionOf(mark)};
    // Where nothing at all is written, the mark is that of whatever comes next.
    const auto isWritten = [&](std::string_view word) { return source_.from(mark).starts_with(word); };
    if (!open_.empty() && std::ranges::none_of(kNulls, isWritten)) {
      node.at = open_.back().key ? open_.back().key->at : open_.back().node.at;
    }
    add(std::move(node), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    lastScalar = checkedStart(mark, tag);
    if (!isPlainUtf8(text)) throw YamlError{lastScalar, "this text has an escape for NUL, or for no UTF-8 character"};
    add({.kind = Kind::Text, .at = lastScalar, .text = text}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const YamlPosition at = source_.positionOf(mark);
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw YamlError{at, "an alias cannot be part of what it stands for"};
    for (const YamlNode& child : found->second.children) chargeAll(child, open_.size() + 1, at);
    YamlNode copy = found->second;
    copy.at = at;
    add(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::List, checkedStart(mark, tag), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::Map, checkedStart(mark, tag), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static constexpr std::array<std::string_view, 4> kNulls{"~", "null", "Null", "NULL"};

  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    /// Of the member whose value comes next.
    std::optional<YamlNode> key{};
  };

  [[nodiscard]] YamlPosition checkedStart(const YAML::Mark& mark, const std::string& tag) const {
    const YamlPosition at = source_.positionOf(mark);
    if (tag.empty() || tag == "?" || tag == "!" || tag == "tag:yaml.org,2002:str") return at;
    // The tag is not shown, since it may be a password.
    throw YamlError{at, "Bora reads no tags; put text that starts with '!' in quotes"};
  }

  void charge(const YamlNode& node, std::size_t depth, YamlPosition at) {
    if (depth > kMaxYamlDepth) {
      throw YamlError{at, fmt::format("the YAML is nested too deeply: the limit is {} levels", kMaxYamlDepth)};
    }
    bytes_ += node.key.size() + node.text.size();
    if (++nodes_ > kMaxYamlNodes || bytes_ > kMaxYamlTextBytes) {
      throw YamlError{at, fmt::format("with its aliases, the YAML has over {} values or {} bytes of text",
                                      kMaxYamlNodes, kMaxYamlTextBytes)};
    }
  }

  void chargeAll(const YamlNode& node, std::size_t depth, YamlPosition at) {
    charge(node, depth, at);
    for (const YamlNode& child : node.children) chargeAll(child, depth + 1, at);
  }

  void open(Kind kind, YamlPosition at, YAML::anchor_t anchor) {
    if (open_.size() > kMaxYamlDepth) charge({}, open_.size(), at);
    open_.push_back({{.kind = kind, .at = at}, anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.node.kind == Kind::Map) settleKeys(closed.node);
    add(std::move(closed.node), closed.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    charge(node, open_.size(), node.at);
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      root = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Kind::Map && !parent.key) {
      if (node.kind != Kind::Text) throw YamlError{node.at, "a key must be text, not " + node.describe()};
      if (node.text.starts_with(kNoBreakSpace)) throw YamlError{node.at, "indent with plain spaces, not no-break ones"};
      parent.key = std::move(node);
      return;
    }
    node.keyAt = parent.key ? parent.key->at : node.at;
    node.key = std::exchange(parent.key, std::nullopt).value_or(YamlNode{}).text;
    parent.node.children.push_back(std::move(node));
  }

  const Source& source_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  std::size_t nodes_ = 0;
  std::size_t bytes_ = 0;
  bool hasStarted_ = false;
};

/// Asks for two documents at most: `YAML::LoadAll` never ends on a stray comma.
void parse(const std::string& text, TreeBuilder& builder) {
  std::istringstream stream{text};
  YAML::Parser parser{stream};
  if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
}

/// yaml-cpp names only the end of the file, so this closes the quote there and sees where that text began.
std::optional<YamlPosition> findOpenQuote(const Source& source) {
  for (const char* const quote : {"\n\"", "\n'"}) {
    TreeBuilder builder{source};
    try {
      parse(source.text() + quote + " ", builder);
    } catch (const YAML::Exception& error) {
      if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) continue;
    } catch (const YamlError& error) {
      return error.at();
    }
    return builder.lastScalar;
  }
  return std::nullopt;
}

[[noreturn]] void rejectSyntax(const Source& source, const YAML::Exception& error) {
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    if (const auto at = findOpenQuote(source)) throw YamlError{*at, "this is not valid YAML: a quote is never closed"};
  }
  const std::string_view line = source.lineAt(error.mark);
  std::string hint;
  if (line.starts_with("```")) hint = "; remove the ``` lines around it";
  if (source.from(error.mark).starts_with('{') && line.find("${") != std::string_view::npos)
    hint = "; within [] or {}, put text with a ${...} in quotes";
  if (const std::size_t found = source.text().find(kNoBreakSpace); found != std::string::npos) {
    YAML::Mark space;
    space.pos = static_cast<int>(found);
    hint = fmt::format("; line {} has a no-break space, which YAML takes for a letter", source.positionOf(space).line);
  }
  if (line.find('\t') < line.find_first_not_of(" \t")) hint = "; indent with spaces, not tabs";
  throw YamlError{source.positionOf(error.mark),
                  fmt::format("this is not valid YAML: {}{}", printable(abbreviated(error.msg)), hint)};
}

}  // namespace

std::string YamlNode::describe() const {
  if (kind == Kind::Text) return internal::quoted(text);
  if (kind == Kind::List) return fmt::format("a list of {}", children.size());
  return kind == Kind::Map ? "a map" : "nothing";
}

YamlNode readYamlFile(const std::filesystem::path& file) {
  if (std::error_code error; exists(file, error) && !is_regular_file(file, error)) {
    throw Error{fmt::format("'{}' is not a regular file", printable(file.native()))};
  }
  const Source source{readWholeFile(file, kMaxYamlFileBytes)};
  TreeBuilder builder{source};
  try {
    // yaml-cpp overlooks an open quote if the last thing in the file is a line end.
    parse(source.text() + (source.text().ends_with('\n') ? "#" : "\n#"), builder);
  } catch (const YAML::Exception& error) {
    rejectSyntax(source, error);
  }
  return std::move(builder.root);
}

}  // namespace bora::internal
