#include "web/server.hpp"

#include <fcntl.h>

#include <algorithm>
#include <list>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include <bora/task_context.hpp>

#include "topology-api/text.hpp"
#include "web/doorkeeper.hpp"
#include "web/tls.hpp"

namespace bora::internal {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr milliseconds kLingerTime{2'000};
/// After a failure to accept, such as for want of descriptors.
constexpr milliseconds kAcceptPause{100};

HttpResponse failure(int status, std::string_view message) {
  return {.status = status, .body = errorBody(status, message)};
}

/// A child that a topology starts must not keep the port.
void closeOnExec(int descriptor) {
  ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

/// Runs the handler away from the I/O thread. A pool would let a few slow calls hold up the quick ones.
class Calls {
 public:
  using Done = std::function<void(HttpResponse)>;

  Calls(asio::io_context& io, HttpHandler handler, std::size_t limit)
      : io_(io), handler_(std::move(handler)), limit_(limit) {}

  /// `done` runs later, on the I/O thread. Throws `HttpRefusal`.
  void start(HttpRequest request, Done done) {
    if (threads_.size() >= limit_) throw HttpRefusal{503, fmt::format("{} requests are under way already", limit_)};
    const auto place = threads_.emplace(threads_.end());
    try {
      *place = std::jthread{[this, place, request = std::move(request), done = std::move(done)]() mutable {
        asio::post(io_, [this, place, response = call(request), done = std::move(done)]() mutable {
          threads_.erase(place);
          done(std::move(response));
        });
      }};
    } catch (const std::system_error& error) {
      threads_.erase(place);
      throw HttpRefusal{503, fmt::format("cannot start a thread: {}", error.what())};
    }
  }

  /// Their `done` is then ready to run.
  void finish() {
    for (std::jthread& thread : threads_) thread.join();
  }

 private:
  [[nodiscard]] HttpResponse call(const HttpRequest& request) const {
    try {
      return handler_(request);
    } catch (...) {
      return failure(500, currentExceptionText());
    }
  }

  asio::io_context& io_;
  HttpHandler handler_;
  std::size_t limit_;
  std::list<std::jthread> threads_;
};

class Connection;

/// What connections share.
struct Site {
  HttpLimits limits;
  Doorkeeper doorkeeper;
  Calls calls;
  /// Those that are open.
  std::vector<std::shared_ptr<Connection>> connections{};
  bool isStopping = false;
};

/// It does one thing at a time: reads a request, waits for the handler, or writes the answer. So a client that does
/// not read its answers gets no more requests read.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Site& site, tcp::socket socket, asio::ssl::context* tls)
      : site_(site), socket_(std::move(socket)), timer_(socket_.get_executor()) {
    if (tls != nullptr) tls_.emplace(socket_, *tls);
  }

  void start() {
    allow(site_.limits.requestTime);
    if (!tls_) return read();
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [done = then(&Connection::read)](const error_code& error) { done(error, 0); });
  }

  void close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
    timer_.cancel();
    std::erase(site_.connections, shared_from_this());
  }

  /// The least is the first to make room for a new one.
  [[nodiscard]] auto claim() const { return std::tuple{awaitsHandler_, hasShownToken_, since_}; }

 private:
  /// One type for all operations, since Asio's templates are slow to compile.
  using Completion = std::function<void(const error_code&, std::size_t)>;

  Completion then(void (Connection::*step)()) {
    return [self = shared_from_this(), step](const error_code& error, std::size_t bytes) {
      self->transferred_ = bytes;
      error || !self->socket_.is_open() ? self->close() : std::invoke(step, *self);
    };
  }

  /// Replaces the deadline.
  void allow(steady_clock::duration time) {
    since_ = steady_clock::now();
    timer_.expires_after(time);
    timer_.async_wait([self = shared_from_this()](const error_code& error) {
      // A wait that had already ended could not be cancelled.
      if (!error && self->timer_.expiry() <= steady_clock::now()) self->close();
    });
  }

  void read() {
    tls_ ? tls_->async_read_some(asio::buffer(chunk_), then(&Connection::received))
         : socket_.async_read_some(asio::buffer(chunk_), then(&Connection::received));
  }

  void received() {
    if (std::exchange(isIdle_, false)) allow(site_.limits.requestTime);
    reader_.add({chunk_.data(), transferred_});
    serve();
  }

  void serve() {
    keepAlive_ = false;
    wantsBody_ = true;
    try {
      std::optional<RawRequest> request = reader_.next();
      if (!request) return read();
      keepAlive_ = request->keepAlive;
      wantsBody_ = request->method != "HEAD";
      std::visit([this](auto admitted) { answer(std::move(admitted)); }, site_.doorkeeper.admit(std::move(*request)));
    } catch (const HttpRefusal& refusal) {
      respond(failure(refusal.status(), refusal.what()));
    }
  }

  void answer(const Asset& asset) { write(200, asset.contentType, asset.bytes); }

  void answer(HttpRequest request) {
    // Its change would be made, and its answer never sent.
    if (site_.isStopping) throw HttpRefusal{503, "the server is stopping"};
    hasShownToken_ = true;
    site_.calls.start(std::move(request), [self = shared_from_this()](HttpResponse response) {
      self->awaitsHandler_ = false;
      self->respond(std::move(response));
    });
    awaitsHandler_ = true;
    timer_.expires_at(steady_clock::time_point::max());
  }

  void respond(HttpResponse response) {
    body_ = std::move(response.body);
    write(response.status, response.contentType, body_);
  }

  void write(int status, std::string_view contentType, std::string_view body) {
    allow(site_.limits.responseTime);
    head_ = responseHead(status, contentType, body.size(), keepAlive_);
    const std::array<asio::const_buffer, 2> buffers{
        {{head_.data(), head_.size()}, {body.data(), wantsBody_ ? body.size() : 0}}};
    tls_ ? asio::async_write(*tls_, buffers, then(&Connection::written))
         : asio::async_write(socket_, buffers, then(&Connection::written));
  }

  void written() {
    if (site_.isStopping) return close();
    std::string{}.swap(body_);
    if (keepAlive_) {
      isIdle_ = !reader_.hasBegun();
      allow(isIdle_ ? site_.limits.idleTime : site_.limits.requestTime);
      return serve();
    }
    error_code ignored;
    std::ignore = socket_.shutdown(tcp::socket::shutdown_send, ignored);
    allow(kLingerTime);
    linger();
  }

  /// To close with input unread would reset the connection, and the client might lose the answer.
  void linger() { socket_.async_read_some(asio::buffer(chunk_), then(&Connection::linger)); }

  Site& site_;
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer timer_;
  steady_clock::time_point since_;

  std::array<char, 4'096> chunk_{};
  std::size_t transferred_ = 0;
  RequestReader reader_;
  std::string head_;
  std::string body_;

  bool isIdle_ = false;
  bool awaitsHandler_ = false;
  bool hasShownToken_ = false;
  bool keepAlive_ = false;
  bool wantsBody_ = true;
};

std::unique_ptr<asio::ssl::context> tlsFor(const HttpOptions& options) {
  if (options.certificate.empty() && options.key.empty()) return nullptr;
  auto context = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_server);
  configureTls(context->native_handle(), options.certificate, options.key);
  return context;
}

tcp::acceptor listenAt(asio::io_context& io, const Address& address) {
  try {
    const auto found = tcp::resolver{io}.resolve(tcp::v4(), address.host, std::to_string(address.port),
                                                 tcp::resolver::numeric_service);
    tcp::acceptor acceptor{io, found.begin()->endpoint()};
    closeOnExec(acceptor.native_handle());
    return acceptor;
  } catch (const boost::system::system_error& error) {
    throw CannotListen{fmt::format("cannot serve the web UI at {}: {}", address.text(), error.code().message())};
  }
}

/// With TLS, clients refuse a name that the certificate lacks, so the URL has one that it holds if there is any.
std::string urlFor(const HttpOptions& options, const tcp::endpoint& bound, asio::ssl::context* tls) {
  const std::string& own = bound.address().is_unspecified() ? options.machineName : options.address.host;
  if (tls == nullptr) return fmt::format("http://{}:{}", own, bound.port());
  std::vector<std::string> names{own};
  names.insert(names.end(), options.allowedHosts.begin(), options.allowedHosts.end());
  if (own == "127.0.0.1") names.emplace_back("localhost");
  const auto certified =
      std::ranges::find_if(names, [&](const std::string& name) { return isCertifiedFor(tls->native_handle(), name); });
  return fmt::format("https://{}:{}", certified == names.end() ? own : *certified, bound.port());
}

DoorRules rulesFor(const HttpOptions& options, const asio::ip::address& bound, bool usesTls) {
  std::vector<std::string> hosts;
  if (!bound.is_loopback()) {
    hosts = machineNames();
    hosts.push_back(options.machineName);
  }
  if (!bound.is_unspecified()) hosts.insert(hosts.end(), {options.address.host, bound.to_string()});
  return {options.tokens, std::move(hosts), options.allowedHosts, usesTls, options.assets};
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(const HttpOptions& options, HttpHandler handler)
      : tls_(tlsFor(options)),
        acceptor_(listenAt(io_, options.address)),
        bound_(acceptor_.local_endpoint()),
        url_(urlFor(options, bound_, tls_.get())),
        site_{options.limits, Doorkeeper{rulesFor(options, bound_.address(), tls_ != nullptr)},
              Calls{io_, std::move(handler), options.limits.calls}} {
    accept();
    thread_ = std::thread{&Loop::run, this};
  }

  ~Loop() {
    io_.stop();
    thread_.join();
    error_code ignored;
    std::ignore = acceptor_.close(ignored);
    // A request may be the very cause of the stop, so it gets as much of its answer as can be sent without waiting.
    site_.isStopping = true;
    site_.calls.finish();
    io_.restart();
    io_.poll(ignored);
    while (!site_.connections.empty()) site_.connections.back()->close();
  }

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] bool isLoopback() const { return bound_.address().is_loopback(); }

 private:
  /// Trouble with one connection must not end the daemon. That connection's deadline closes it.
  void run() {
    while (!io_.stopped()) {
      try {
        io_.run();
      } catch (...) {
        Logger{"ui"}.error(currentExceptionText());
      }
    }
  }

  void accept() {
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      if (error) {
        pause_.expires_after(kAcceptPause);
        return pause_.async_wait([this](const error_code&) { accept(); });
      }
      accept();
      welcome(std::move(socket));
    });
  }

  void welcome(tcp::socket socket) {
    closeOnExec(socket.native_handle());
    error_code ignored;
    std::ignore = socket.set_option(tcp::no_delay{true}, ignored);
    if (site_.connections.size() >= site_.limits.connections) {
      std::ranges::min(site_.connections, {}, &Connection::claim)->close();
    }
    site_.connections.emplace_back(std::make_shared<Connection>(site_, std::move(socket), tls_.get()))->start();
  }

  // Handlers that never ran own connections until `io_` goes, so a connection's destructor must not use `site_`.
  std::unique_ptr<asio::ssl::context> tls_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  tcp::endpoint bound_;
  std::string url_;
  Site site_;
  std::thread thread_;
};

HttpServer::HttpServer(const HttpOptions& options, HttpHandler handler)
    : loop_(std::make_unique<Loop>(options, std::move(handler))) {}

HttpServer::~HttpServer() = default;

const std::string& HttpServer::url() const {
  return loop_->url();
}

bool HttpServer::isLoopback() const {
  return loop_->isLoopback();
}

}  // namespace bora::internal
