#include "sql/syntax/parse_tree.hpp"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>

#include <fmt/core.h>

#include "sql/syntax/advice.hpp"
#include "sql/syntax/limits.hpp"
#include "sql/syntax/parser_input.hpp"

namespace bora::sql::syntax {
namespace {

constexpr Position kNowhere = std::numeric_limits<Position>::max();

/// Reads protobuf-c's structs through their descriptors, so that no field can be overlooked.
class TreeReader {
 public:
  explicit TreeReader(const ParserInput& input) : input_(input) {}

  Node read(const ProtobufCMessage& message, std::size_t depth) {
    const ProtobufCMessageDescriptor& descriptor = *message.descriptor;
    // This one only wraps a message of any kind.
    const bool isWrapper = &descriptor == &pg_query__node__descriptor;
    if (depth > kMaxDepth) {
      throw QueryError(latest_, fmt::format("the query is nested more than {} levels deep", kMaxDepth));
    }
    const std::string_view fullName = descriptor.name;
    Node node{.kind = fullName.substr(fullName.find('.') + 1), .position = locationOf(message), .first = kNowhere};
    if (node.position != kNowhere) latest_ = node.first = node.last = node.position;
    for (const ProtobufCFieldDescriptor& field : std::span{descriptor.fields, descriptor.n_fields}) {
      readField(message, field, isWrapper ? depth : depth + 1, node);
    }
    if (node.position == kNowhere) node.position = node.first;
    if (isWrapper && !node.children.empty()) return std::move(node.children[0]);
    return node;
  }

 private:
  template <class T>
  static T load(const ProtobufCMessage& message, unsigned offset) {
    T value{};
    std::memcpy(static_cast<void*>(&value), reinterpret_cast<const char*>(&message) + offset, sizeof(T));
    return value;
  }

  [[nodiscard]] Position locationOf(const ProtobufCMessage& message) const {
    const auto* const field = protobuf_c_message_descriptor_get_field_by_name(message.descriptor, "location");
    if (field == nullptr || field->type != PROTOBUF_C_TYPE_INT32) return kNowhere;
    const auto location = load<std::int32_t>(message, field->offset);
    return location <= 0 ? kNowhere : input_.positionOf(static_cast<std::size_t>(location));
  }

  void readField(const ProtobufCMessage& message, const ProtobufCFieldDescriptor& field, std::size_t depth,
                 Node& into) {
    const auto add = [&](Node child) {
      child.field = field.name;
      into.first = std::min(into.first, child.first);
      into.last = std::max(into.last, child.last);
      into.children.push_back(std::move(child));
    };
    const bool isChoice = (field.flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0;
    if (isChoice && load<std::uint32_t>(message, field.quantifier_offset) != field.id) return;
    if (field.type != PROTOBUF_C_TYPE_MESSAGE) {
      if (std::optional<Node> value = readValue(message, field)) add(std::move(*value));
    } else if (field.label == PROTOBUF_C_LABEL_REPEATED) {
      const std::span items{load<ProtobufCMessage**>(message, field.offset),
                            load<std::size_t>(message, field.quantifier_offset)};
      for (const ProtobufCMessage* item : items) add(read(*item, depth));
    } else if (const auto* const child = load<const ProtobufCMessage*>(message, field.offset)) {
      add(read(*child, depth));
    }
  }

  static std::optional<Node> readValue(const ProtobufCMessage& message, const ProtobufCFieldDescriptor& field) {
    if (field.label == PROTOBUF_C_LABEL_REPEATED) return {};  // Only PostgreSQL's planner fills such lists.
    Node value{.position = kNowhere, .first = kNowhere};
    if (field.type == PROTOBUF_C_TYPE_STRING) {
      value.text = load<const char*>(message, field.offset);
    } else if (field.type == PROTOBUF_C_TYPE_ENUM) {
      const auto* const names = static_cast<const ProtobufCEnumDescriptor*>(field.descriptor);
      const auto* const known = protobuf_c_enum_descriptor_get_value(names, load<int>(message, field.offset));
      value.text = known == nullptr ? "unknown" : known->name;
    } else if (std::string_view{field.name} != "location") {
      value.number = load<std::int32_t>(message, field.offset);
    }
    if (value.text.empty() && value.number == 0) return {};
    return value;
  }

  const ParserInput& input_;
  Position latest_ = input_.positionOf(0);
};

void inheritPositions(Node& node, Position parent) {
  if (node.position == kNowhere) node.position = node.first = node.last = parent;
  for (Node& child : node.children) inheritPositions(child, node.position);
}

Node treeOf(const PgQueryProtobuf& packed, const ParserInput& input) {
  const auto release = [](PgQuery__ParseResult* held) { pg_query__parse_result__free_unpacked(held, nullptr); };
  const std::unique_ptr<PgQuery__ParseResult, decltype(release)> unpacked{
      pg_query__parse_result__unpack(nullptr, packed.len, reinterpret_cast<std::uint8_t*>(packed.data))};
  if (!unpacked) throw std::bad_alloc();
  if (unpacked->n_stmts != 1) throw QueryError(input.positionOf(0), "syntax error");
  Node tree = TreeReader{input}.read(unpacked->stmts[0]->stmt->base, 0);
  tree.position = tree.first = input.positionOf(0);
  inheritPositions(tree, tree.position);
  return tree;
}

}  // namespace

std::span<const Node> Node::all(std::string_view name) const {
  const auto begin = std::ranges::find(children, name, &Node::field);
  return {begin, std::find_if(begin, children.end(), [name](const Node& child) { return child.field != name; })};
}

const Node& Node::operator[](std::string_view name) const {
  static const Node kLeftOut;
  const auto found = std::ranges::find(children, name, &Node::field);
  return found == children.end() ? kLeftOut : *found;
}

Node parse(const Tokens& statement) {
  ParserInput input{statement};
  for (std::size_t aliases = 0;; ++aliases) {
    const std::string text = input.assemble();
    PgQueryProtobufParseResult result = pg_query_parse_protobuf(text.c_str());
    const auto release = [](PgQueryProtobufParseResult* held) { pg_query_free_protobuf_parse_result(*held); };
    const std::unique_ptr<PgQueryProtobufParseResult, decltype(release)> owner{&result};
    if (result.error == nullptr) return treeOf(result.parse_tree, input);

    // Only the parser knows which brackets are subqueries, so it is left to ask for each alias.
    const std::string_view message = result.error->message;
    const std::size_t index = statement.indexAt(input.positionOf(offsetOfCursor(text, result.error->cursorpos)));
    const bool isMended =
        message.ends_with("in FROM must have an alias") &&
        input.insert(statement[statement.indexOfClosing(index)].end(), fmt::format("\"{}\"", kNoAlias));
    if (!isMended) throw syntaxError(message, statement, index);
    if (aliases == kMaxUnnamedSubqueries) {
      throw QueryError(statement[index].position,
                       fmt::format("at most {} subqueries of a statement may lack an alias", kMaxUnnamedSubqueries));
    }
  }
}

}  // namespace bora::sql::syntax
