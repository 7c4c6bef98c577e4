#include "sql/tables/pipe_sample.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include <fmt/core.h>

#include "connectors/row_reader.hpp"

namespace bora::sql {
namespace {

using namespace std::chrono_literals;
using internal::kSampleBytes;

/// How long a writer has to fill the sample, as for a spout's own.
constexpr auto kSampleWait = 100ms;
constexpr auto kPollPeriod = 10ms;
/// Any pipe holds this much. Waiting for a row beyond it might be waiting for a writer that is blocked.
constexpr std::size_t kSureBytes = std::size_t{32} << 10U;

/// Copies what the pipe holds. A pipe that cannot be enlarged gives a smaller sample.
ssize_t peekAtPipe(int pipe, std::string& bytes) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return -1;
  const internal::Descriptor reader{ends[0]};
  const internal::Descriptor writer{ends[1]};
  for (const int each : {pipe, writer.get()}) ::fcntl(each, F_SETPIPE_SZ, kSampleBytes);
  const ssize_t count = ::tee(pipe, writer.get(), bytes.size(), SPLICE_F_NONBLOCK);
  return count > 0 ? ::read(reader.get(), bytes.data(), bytes.size()) : count;
}

bool isTyped(const Column& column) {
  return column.type != ColumnType::Auto;
}

}  // namespace

PipeSample::PipeSample(const std::string& path)
    : name_(path), label_(internal::inspectSource(path, nullptr).label), path_(path) {
  if (const std::optional<int> inherited = internal::inheritedDescriptor(path)) {
    descriptor_ = *inherited;
    return;
  }
  // A named pipe loses what it holds when its last reader leaves, so the spout shares this one.
  opened_ = internal::openFile(path, O_RDONLY | O_NOCTTY);
  descriptor_ = opened_.get();
  path_ = fmt::format("/dev/fd/{}", descriptor_);
}

PipeSample::Head PipeSample::peek() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) internal::throwErrno("read " + label_);
  if (S_ISREG(status.st_mode)) {
    const internal::Descriptor file{::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0)};
    std::string bytes =
        readAt(file, static_cast<std::uint64_t>(::lseek(descriptor_, 0, SEEK_CUR)), kSampleBytes, name_);
    const bool isAll = bytes.size() < kSampleBytes;
    return {std::move(bytes), isAll};
  }
  if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) {
    throw Error{fmt::format("cannot tell the columns of {}, which is neither a file nor a pipe", label_)};
  }
  pollfd request{descriptor_, POLLIN | POLLRDHUP, 0};
  while (::poll(&request, 1, -1) < 0 && errno == EINTR) {
  }
  std::string bytes(kSampleBytes, '\0');
  const ssize_t count = S_ISFIFO(status.st_mode) ? peekAtPipe(descriptor_, bytes)
                                                 : ::recv(descriptor_, bytes.data(), bytes.size(), MSG_PEEK);
  if (count < 0) internal::throwErrno("read " + label_);
  bytes.resize(static_cast<std::size_t>(count));
  const bool isAll = (request.revents & (POLLHUP | POLLRDHUP)) != 0 && bytes.size() < kSampleBytes;
  return {std::move(bytes), isAll};
}

bool PipeSample::Head::isFinal() const {
  return isAll || bytes.size() >= kSureBytes;
}

Schema PipeSample::schemaIn(const Head& head, const FileFormat& format) const {
  const std::string text = internal::decodedText(head.bytes, head.isAll, format.encoding, label_, kSampleBytes);
  if (text.empty()) return {};
  internal::refuseForeign(text, label_);
  const bool isAll = head.isAll && text.size() < kSampleBytes;
  const std::string padded = text + std::string(internal::RecordParser::kPadding, '\0');
  try {
    const std::vector<Column> columns =
        internal::resolveColumns(internal::asDecoded(format), {}, name_, {padded.data(), text.size()}, isAll);
    Schema schema = schemaOf(columns, format, {name_, text, isAll});
    const bool hasRow =
        std::ranges::any_of(columns, isTyped) || std::ranges::count(schema, Type::Nested, &Field::type) > 0;
    return hasRow || head.isFinal() ? schema : Schema{};
  } catch (const Error& error) {
    throw Error{fmt::format("cannot read {}: {}", label_, error.what())};
  }
}

Schema PipeSample::schema(const FileFormat& format) const {
  Head head = peek();
  for (auto waited = 0ms;; waited += kPollPeriod, head = peek()) {
    if (head.isAll || head.bytes.size() == kSampleBytes || waited >= kSampleWait) {
      if (Schema found = schemaIn(head, format); !found.empty()) return found;
      if (head.isFinal()) throw Error{fmt::format("cannot tell the columns of {}, since it has no header", label_)};
    }
    std::this_thread::sleep_for(kPollPeriod);
  }
}

}  // namespace bora::sql
