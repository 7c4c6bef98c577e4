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

/// For one `allocate_shared`: puts `extra` bytes behind the object, in the same allocation, and notes where in `room`.
template <class T>
struct AllocatorWithRoom {
  using value_type = T;

  AllocatorWithRoom(std::size_t bytes, char** start) : extra(bytes), room(start) {}
  template <class Other>
  explicit AllocatorWithRoom(const AllocatorWithRoom<Other>& other) : extra(other.extra), room(other.room) {}

  T* allocate(std::size_t count) {
    auto* const objects = static_cast<T*>(::operator new((count * sizeof(T)) + extra));
    *room = reinterpret_cast<char*>(objects + count);
    return objects;
  }
  void deallocate(T* objects, std::size_t /*count*/) { ::operator delete(objects); }
  friend bool operator==(const AllocatorWithRoom& /*a*/, const AllocatorWithRoom& /*b*/) { return true; }

  std::size_t extra;
  char** room;
};

}  // namespace

std::size_t StreamSchema::positionOf(std::string_view field) const {
  const auto found = std::ranges::find(fields, field);
  if (found != fields.end()) return static_cast<std::size_t>(found - fields.begin());
  throw TopologyError{fmt::format("tuples from {} have no field {}{}", origin(*this), internal::quoted(field),
                                  internal::suggestion(field, fields))};
}

/// What a view points into, copied. It outlives the batch, and the topology too.
struct Tuple::Storage {
  explicit Storage(const detail::Envelope& viewed)
      : schema(*viewed.owningSchema), envelope{&schema, schema.get(), viewed.sourceTask, {}, viewed.heritage} {}

  /// The roots and the values lie behind it, so a copy is one allocation.
  static std::shared_ptr<const Storage> of(const detail::Envelope& viewed, std::string_view values) {
    char* room = nullptr;
    const AllocatorWithRoom<Storage> allocator{viewed.roots.size_bytes() + values.size(), &room};
    std::shared_ptr<Storage> storage = std::allocate_shared<Storage>(allocator, viewed);
    auto* const roots = reinterpret_cast<std::uint64_t*>(room);
    char* const bytes =
        reinterpret_cast<char*>(std::uninitialized_copy(viewed.roots.begin(), viewed.roots.end(), roots));
    storage->envelope.roots = {roots, viewed.roots.size()};
    storage->payload = {bytes, values.copy(bytes, values.size())};
    return storage;
  }

  std::shared_ptr<const StreamSchema> schema;
  detail::Envelope envelope;
  std::string_view payload;
};

Tuple::Tuple() : envelope_(&emptyEnvelope()) {}

Tuple::Tuple(const Tuple& other) : Tuple() {
  *this = other;
}

Tuple& Tuple::operator=(const Tuple& other) {
  if (this == &other) return *this;
  storage_ = other.storage_ ? other.storage_ : Storage::of(*other.envelope_, other.payload_);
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
