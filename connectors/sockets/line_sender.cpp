#include "connectors/sockets/line_sender.hpp"

#include <poll.h>

#include <array>
#include <cerrno>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "connectors/keep_alive.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kLongestConfirmationPause = 32ms;

int lastingError() {
  return errno == EAGAIN || errno == EINTR ? 0 : errno;
}

}  // namespace

LineSender::LineSender(Address server, TaskContext& context)
    : context_(context),
      label_(tcp::label(server)),
      out_(context.asyncCollector()),
      dialer_(std::move(server), context),
      keepAlivePeriod_(keepAlivePeriodOf(context.config())),
      thread_([this] { run(); }) {}

LineSender::~LineSender() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  doorbell_.ring();
  thread_.join();
}

void LineSender::send(std::string_view line, const Tuple& tuple) {
  std::unique_lock lock{mutex_};
  const auto hasRoom = [this] { return unackedBytes_ < kUsualBytes && unackedLines_ < kUsualLines; };
  if (!hasRoom()) hasRoom_.wait_for(lock, kPatience, hasRoom);
  if (unackedBytes_ >= kMaxBytes || unackedLines_ >= kMaxLines) {
    throw Error{fmt::format("{} has not taken the last {} lines, of {} bytes, and no more can be held", label_,
                            unackedLines_, unackedBytes_)};
  }
  queued_.push_back({tuple, line.size()});
  queuedText_ += line;
  unackedBytes_ += line.size();
  ++unackedLines_;
  const bool isFirst = queued_.size() == 1;
  lock.unlock();
  if (isFirst) doorbell_.ring();
}

void LineSender::run() noexcept {
  try {
    while (takeQueued()) {
      if (!socket_) socket_ = dialer_.advance();
      if (socket_) exchange();
      keepAlive();
      wait();
    }
  } catch (...) {
    context_.escalate(fmt::format("cannot go on writing to {}: {}", label_, currentExceptionText()));
  }
}

bool LineSender::takeQueued() {
  doorbell_.reset();
  if (2 * acked_ >= text_.size()) {
    text_.erase(0, acked_);
    sent_ -= std::exchange(acked_, 0);
  }
  const std::scoped_lock lock{mutex_};
  text_ += queuedText_;
  held_.insert(held_.end(), queued_.begin(), queued_.end());
  queuedText_.clear();
  queued_.clear();
  return !stopping_;
}

void LineSender::exchange() {
  int error = inputEnded_ ? tcp::takeError(socket_) : discardInput();
  if (error == 0) error = write();
  ackConfirmed();
  if (error == 0) return;
  socket_ = Descriptor{};
  inputEnded_ = false;
  sent_ = acked_;
  dialer_.backOff(fmt::format("lost the connection with {}: {}", label_, tcp::errorText(error)));
}

int LineSender::write() {
  if (sent_ == text_.size()) return 0;
  const ssize_t count = ::send(socket_.get(), text_.data() + sent_, text_.size() - sent_, MSG_NOSIGNAL);
  if (count < 0) return lastingError();
  sent_ += static_cast<std::size_t>(count);
  return 0;
}

// A server whose replies nobody read would stall. The end of them says nothing of whether it still listens.
int LineSender::discardInput() {
  std::array<char, 16'384> ignored;
  const ssize_t count = ::recv(socket_.get(), ignored.data(), ignored.size(), 0);
  inputEnded_ = count == 0;
  return count < 0 ? lastingError() : 0;
}

// A write succeeds even if the server has gone, so it takes TCP's confirmation to settle a line.
void LineSender::ackConfirmed() {
  if (sent_ == acked_) return;
  const std::size_t confirmed = sent_ - std::min(sent_, tcp::unconfirmedBytes(socket_));
  const std::size_t bytesBefore = acked_;
  const std::size_t linesBefore = held_.size();
  for (; !held_.empty() && acked_ + held_.front().bytes <= confirmed; held_.pop_front()) {
    acked_ += held_.front().bytes;
    out_.ack(held_.front().tuple);
  }
  if (held_.size() == linesBefore) {
    confirmationPause_ = std::min(2 * confirmationPause_, kLongestConfirmationPause);
    return;
  }
  confirmationPause_ = 1ms;
  dialer_.resetBackoff();
  const std::scoped_lock lock{mutex_};
  unackedBytes_ -= acked_ - bytesBefore;
  unackedLines_ -= linesBefore - held_.size();
  hasRoom_.notify_one();
}

// A replay would only queue up behind the line that it repeats.
void LineSender::keepAlive() {
  const Dialer::Clock::time_point now = Dialer::Clock::now();
  if (now < keptAliveAt_ + keepAlivePeriod_) return;
  keptAliveAt_ = now;
  for (const Held& line : held_) out_.resetTimeout(line.tuple);
}

void LineSender::wait() {
  std::chrono::milliseconds pause = held_.empty() ? 1h : keepAlivePeriod_;
  if (!socket_) pause = std::min(pause, dialer_.pause());
  if (sent_ > acked_) pause = std::min(pause, confirmationPause_);  // no event tells of a confirmation
  const auto events = static_cast<short>((inputEnded_ ? 0 : POLLIN) | (sent_ < text_.size() ? POLLOUT : 0));
  std::array requests{pollfd{doorbell_.descriptor(), POLLIN, 0}, pollfd{socket_.get(), events, 0}};
  ::poll(requests.data(), requests.size(), static_cast<int>(pause.count()));
}

}  // namespace bora::internal
