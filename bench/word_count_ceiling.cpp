// What two cores can do for topologies/word_count.cpp with no framework. Two threads that never sleep each split lines
// and count half of the vocabulary. Every word is copied into a batch as a tuple of its own, with an id that is acked
// by XOR, and is counted in the same kind of map.
#include <cstring>
#include <iostream>
#include <thread>

#include "bench/topologies/meter.hpp"
#include "bench/topologies/text.hpp"

namespace bora::bench {
namespace {

constexpr std::size_t kThreads = 2;
constexpr std::size_t kBatchBytes = 16 * 1024;
constexpr std::size_t kBatchesInFlight = 8;
constexpr std::size_t kPendingLines = 1 << 14;
constexpr std::int64_t kLinesInTurn = 64;
constexpr std::size_t kCacheLine = 64;

/// The word's bytes follow it.
struct Header {
  std::uint64_t id;
  std::uint32_t line;  // its place in the sender's ledger
  std::uint32_t size;
};

struct Ack {
  std::uint32_t line;
  std::uint64_t ids;
};

/// It goes out with words, and comes back with their acks.
struct alignas(kCacheLine) Batch {
  std::vector<char> bytes = std::vector<char>(2 * kBatchBytes);
  std::size_t size = 0;
  std::vector<Ack> acks;
};

/// A ring from one thread to one thread. The batches from `counted` up to `sent` are the receiver's.
struct Channel {
  Batch& at(std::size_t number) { return batches[number % kBatchesInFlight]; }

  std::array<Batch, kBatchesInFlight> batches;
  alignas(kCacheLine) std::atomic<std::size_t> sent{0};
  alignas(kCacheLine) std::atomic<std::size_t> counted{0};
  alignas(kCacheLine) std::size_t settled = 0;  // the sender has taken the acks of those before it
};

struct Shared {
  explicit Shared(CycledText input) : text(std::move(input)), meter(text.words()) {}

  std::array<std::array<Channel, kThreads>, kThreads> channels;  // by sender, then by receiver
  CycledText text;
  alignas(kCacheLine) Meter meter;
  std::atomic<std::int64_t> nextLine{0};
  std::atomic<std::size_t> finished{0};
};

class alignas(kCacheLine) Worker {
 public:
  Worker(Shared& shared, std::size_t index) : shared_(shared), index_(index), id_(index + 1) {}

  void run() {
    const std::int64_t lines = shared_.text.lines();
    for (std::int64_t first = 0; (first = shared_.nextLine.fetch_add(kLinesInTurn)) < lines;) {
      for (std::int64_t number = first; number < std::min(first + kLinesInTurn, lines); ++number) {
        split(shared_.text.line(static_cast<std::uint64_t>(number)));
      }
      serve();
    }
    for (std::size_t line = 0; line < kPendingLines; ++line) awaitAcks(line);
    ++shared_.finished;
    serveUntil([&] { return shared_.finished == kThreads; });
  }

  [[nodiscard]] const WordCounts& counts() const { return counts_; }

 private:
  void split(std::string_view text) {
    const auto line = static_cast<std::uint32_t>(lines_++ % kPendingLines);
    awaitAcks(line);
    forEachWord(text, [&](std::string_view word) {
      id_ = (id_ * 6364136223846793005U) + 1442695040888963407U;
      ledger_[line] ^= id_;
      // The map goes by the low bits.
      const std::size_t receiver = absl::Hash<std::string_view>{}(word) >> 63;
      append(shared_.channels[index_][receiver], {id_, line, static_cast<std::uint32_t>(word.size())}, word);
    });
  }

  void append(Channel& channel, const Header& header, std::string_view word) {
    Batch& batch = channel.at(channel.sent);
    const std::size_t end = batch.size + sizeof header + word.size();
    if (end > batch.bytes.size()) batch.bytes.resize(end);
    std::memcpy(&batch.bytes[batch.size], &header, sizeof header);
    std::memcpy(&batch.bytes[batch.size + sizeof header], word.data(), word.size());
    batch.size = end;
    if (end >= kBatchBytes) send(channel);
  }

  /// Returns once the next batch is free.
  void send(Channel& channel) {
    const std::size_t sent = ++channel.sent;
    serveUntil([&] { return sent - channel.settled < kBatchesInFlight; });
  }

  void awaitAcks(std::size_t line) {
    if (ledger_[line] == 0) return;
    for (Channel& channel : shared_.channels[index_]) {
      if (channel.at(channel.sent).size > 0) send(channel);
    }
    serveUntil([&] { return ledger_[line] == 0; });
  }

  /// Serving while it waits is what keeps two threads from waiting for each other.
  template <class Done>
  void serveUntil(const Done& done) {
    while (!done()) {
      if (!serve()) std::this_thread::yield();
    }
  }

  /// Counts the words and takes the acks that have come. False if there were none.
  bool serve() {
    bool served = false;
    for (std::size_t other = 0; other < kThreads; ++other) {
      for (Channel& in = shared_.channels[other][index_]; in.counted < in.sent; ++in.counted) {
        count(in.at(in.counted));
        served = true;
      }
      for (Channel& out = shared_.channels[index_][other]; out.settled < out.counted; ++out.settled) {
        settle(out.at(out.settled));
        served = true;
      }
    }
    return served;
  }

  void count(Batch& batch) {
    for (std::size_t place = 0; place < batch.size;) {
      Header header{};
      std::memcpy(&header, &batch.bytes[place], sizeof header);
      ++counts_[absl::string_view{&batch.bytes[place + sizeof header], header.size}];
      place += sizeof header + header.size;
      if (batch.acks.empty() || batch.acks.back().line != header.line) batch.acks.push_back({header.line, 0});
      batch.acks.back().ids ^= header.id;
      if (++words_ % Meter::kStep == 0) shared_.meter.step();
    }
  }

  void settle(Batch& batch) {
    for (const Ack& ack : batch.acks) ledger_[ack.line] ^= ack.ids;
    batch.acks.clear();
    batch.size = 0;
  }

  Shared& shared_;
  std::size_t index_;
  std::uint64_t id_;
  std::size_t lines_ = 0;
  std::int64_t words_ = 0;
  std::vector<std::uint64_t> ledger_ = std::vector<std::uint64_t>(kPendingLines);  // 0 once a line is acked
  WordCounts counts_;
};

void run(const std::vector<std::string>& args) {
  if (args.size() != 2) throw Error{"it takes FILE PASSES"};
  Shared shared{CycledText{args[0], wholeNumber(args[1])}};
  std::array<Worker, kThreads> workers{Worker{shared, 0}, Worker{shared, 1}};
  std::thread second{[&] { workers[1].run(); }};
  workers[0].run();
  second.join();
  const double speed = shared.meter.eventsPerSecond();

  std::int64_t checksum = 0;
  for (const Worker& worker : workers) {
    for (const auto& [word, count] : worker.counts()) checksum += sumUpTo(count);
  }
  std::cout << R"({"events_per_second":)" << speed << R"(,"checksum":)" << checksum << "}\n";
}

}  // namespace
}  // namespace bora::bench

int main(int argc, char** argv) {
  try {
    bora::bench::run({argv + 1, argv + argc});
  } catch (const bora::Error& error) {
    std::cerr << "word_count_ceiling: " << error.what() << '\n';
    return 2;
  }
}
