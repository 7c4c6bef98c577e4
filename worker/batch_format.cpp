#include "worker/batch_format.hpp"

namespace bora::internal {

void BatchWriter::appendEnvelope(std::uint64_t head, Outgoing tuple) {
  const bool manyRoots = tuple.roots.size() > 1;
  head_ = manyRoots ? head | batch::kManyRoots << 8U : head;
  heritage_ = {};
  heritage_.take(*tuple.heritage);
  buffer_.appendRaw(head_);
  if (manyRoots) buffer_.appendRaw(static_cast<std::uint32_t>(tuple.roots.size()));
  for (const RootId root : tuple.roots) buffer_.appendRaw(root_ = root);
  if ((heritage_.flags & Heritage::kTimed) != 0) buffer_.appendRaw(heritage_.time.time_since_epoch().count());
  if ((heritage_.flags & Heritage::kWeighted) != 0) buffer_.appendRaw(heritage_.weight);
  if ((heritage_.flags & Heritage::kHasUnit) != 0) buffer_.appendRaw(heritage_.unit);
  if ((heritage_.flags & Heritage::kDrawn) != 0) buffer_.appendRaw(heritage_.stratum);
}

void BatchWriter::prefetchRoom(std::size_t bytes) const {
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kMostBytes = 2'048;
  const std::size_t end = std::min({bytes, kMostBytes, buffer_.room()});
  for (std::size_t offset = kLine; offset < end; offset += kLine) prefetchToWrite(buffer_.next() + offset);
}

Message BatchWriter::seal(ExecutorId from, ExecutorId to) {
  head_ = 0;
  return {.kind = MessageKind::Tuples,
          .from = from,
          .to = to,
          .argument = std::exchange(firstEdge_, edges_.state),
          .tuples = std::exchange(tuples_, 0),
          .charge = static_cast<std::uint32_t>(buffer_.capacity()),
          .body = std::move(buffer_)};
}

BatchReader::BatchReader(const Message& batch, const Topology& topology)
    : topology_(topology),
      receiver_(batch.to),
      next_(batch.body.bytes().data()),
      end_(next_ + batch.body.size()),
      edges_{batch.argument} {}

std::size_t BatchReader::readRareRecords(std::size_t tag) {
  if (tag == batch::kEnvelope) {
    readEnvelope();
    tag = take<std::uint8_t>();
  }
  if (envelope_.schema == nullptr || tag > batch::kLongTuple) reject("has records out of order");
  if (tag != batch::kLongTuple) return tag;
  const std::size_t size = take<std::uint32_t>();
  // Long tuples are far apart, so the start of a later one is guessed from the size of this.
  constexpr std::size_t kTuplesAhead = 3;
  const std::size_t distance = kTuplesAhead * (1 + sizeof(RootId) + 1 + sizeof(std::uint32_t) + size);
  if (distance + 16 < bytesLeft()) {
    __builtin_prefetch(next_ + distance - std::min<std::size_t>(distance, 32));
    __builtin_prefetch(next_ + distance + 16);
  }
  return size;
}

void BatchReader::readEnvelope() {
  const auto flags = take<std::uint8_t>();
  const TaskId source = take<std::uint16_t>();
  const std::size_t stream = take<std::uint16_t>();
  target_ = take<std::uint16_t>();
  if (!topology_.hasTask(source) || !topology_.hasTask(target_) || topology_.executorOf(target_) != receiver_) {
    reject("names a wrong task");
  }
  const auto& streams = topology_.componentOfTask(source).streams;
  if (stream >= streams.size() || !streams[stream]) reject("names an unknown stream");

  std::size_t rootCount = (flags & batch::kOneRoot) != 0 ? 1 : 0;
  if ((flags & batch::kManyRoots) != 0) rootCount = take<std::uint32_t>();
  if (rootCount > bytesLeft() / sizeof(RootId)) reject("is cut off");
  roots_.resize(rootCount);
  for (RootId& root : roots_) root = take<RootId>();

  envelope_.owningSchema = &streams[stream];
  envelope_.schema = streams[stream].get();
  envelope_.sourceTask = source;
  envelope_.roots = roots_;
  Heritage& heritage = envelope_.heritage;
  heritage.flags = static_cast<std::uint8_t>(flags & ~(batch::kOneRoot | batch::kManyRoots));
  heritage.time = Time{Time::duration{(flags & Heritage::kTimed) != 0 ? take<std::int64_t>() : 0}};
  heritage.weight = (flags & Heritage::kWeighted) != 0 ? take<double>() : 1;
  heritage.unit = (flags & Heritage::kHasUnit) != 0 ? take<std::uint64_t>() : 0;
  heritage.stratum = (flags & Heritage::kDrawn) != 0 ? take<Stratum>() : Stratum{};
  if (heritage.stratum.design > Stratum::Design::NotRandom) reject("names an unknown sampling design");
}

void BatchReader::reject(std::string_view problem) {
  throw MalformedMessage{"a batch " + std::string{problem}};
}

}  // namespace bora::internal
