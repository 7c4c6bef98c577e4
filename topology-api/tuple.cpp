#include <fmt/core.h>

#include <bora/error.hpp>
#include <bora/tuple.hpp>

#include "topology-api/text.hpp"

namespace bora {
namespace {

const detail::Envelope& emptyEnvelope() {
  static const std::shared_ptr<const StreamSchema> schema = std::make_shared<StreamSchema>();
  static const detail::Envelope envelope{&schema, schema.get(), 0, {}, {}};
  return envelope;
}

std::string origin(const StreamSchema& stream) {
  std::string component = internal::quoted(stream.component);
  if (stream.name == kDefaultStream) return component;
  return fmt::format("stream {} of {}", internal::quoted(stream.name), component);
}

}  // namespace

std::size_t StreamSchema::positionOf(std::string_view field) const {
  const auto found = std::ranges::find(fields, field);
  if (found != fields.end()) return static_cast<std::size_t>(found - fields.begin());
  throw TopologyError{fmt::format("tuples from {} have no field {}{}", origin(*this), internal::quoted(field),
                                  internal::suggestion(field, fields))};
}

/// What a view points into, copied. It outlives the batch, and the topology too.
struct Tuple::Storage {
  Storage(const detail::Envelope& viewed, std::string_view values)
      : schema(*viewed.owningSchema),
        roots(viewed.roots.begin(), viewed.roots.end()),
        payload(values),
        envelope{&schema, schema.get(), viewed.sourceTask, roots, viewed.heritage} {}

  std::shared_ptr<const StreamSchema> schema;
  std::vector<std::uint64_t> roots;
  std::string payload;
  detail::Envelope envelope;
};

Tuple::Tuple() : envelope_(&emptyEnvelope()) {}

Tuple::Tuple(const Tuple& other) : Tuple() {
  *this = other;
}

Tuple& Tuple::operator=(const Tuple& other) {
  if (this == &other) return *this;
  storage_ = other.storage_ ? other.storage_ : std::make_shared<const Storage>(*other.envelope_, other.payload_);
  detail::TupleAccess::view(*this, storage_->envelope, storage_->payload, other.edge_);
  return *this;
}

Values Tuple::values() const {
  Values all;
  all.reserve(size());
  Decoder in{payload_};
  while (all.size() < size()) all.push_back(Codec<Value>::decode(in));
  return all;
}

void Tuple::throwUnknownPosition(std::size_t position) const {
  throw TopologyError{fmt::format("tuples from {} have {} field{}, so none at position {}", origin(*envelope_->schema),
                                  size(), size() == 1 ? "" : "s", position)};
}

}  // namespace bora
