// What the tests of the spout and the sink share.
#pragma once

#include <netinet/in.h>
#include <unistd.h>

#include <bora/kafka.hpp>

#include "tests/kafka/brokers.hpp"
#include "tests/support/scripted.hpp"

namespace bora::test {

using Rows = std::vector<Values>;
using namespace std::chrono_literals;

/// The first field of each tuple, sorted.
inline Lines textsIn(const CaptureBolt& capture) {
  Lines texts;
  for (const Tuple& tuple : capture.tuples()) texts.push_back(tuple.get<std::string>(0));
  return sorted(texts);
}

/// Minus one until a task has made it.
inline double metricOf(const LocalCluster& cluster, const std::string& name) {
  const std::map<std::string, double> metrics = cluster.stats().components.at("in").metrics;
  return metrics.contains(name) ? metrics.at(name) : -1;
}

/// A loopback port that is taken, and refuses connections.
class DeadPort {
 public:
  DeadPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(socket_, reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(::getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size), 0);
    address_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }
  DeadPort(const DeadPort&) = delete;
  DeadPort& operator=(const DeadPort&) = delete;
  ~DeadPort() { ::close(socket_); }

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  int socket_;
  std::string address_;
};

class KafkaTest : public testing::Test {
 protected:
  [[nodiscard]] KafkaSpout spout() const { return KafkaSpout{kafka.address(), topic}; }

  /// A topology of the spout "in" and the bolt "out".
  template <class Sink>
  static TopologyBuilder pipe(const KafkaSpout& source, const Sink& sink, int tasks = 1) {
    TopologyBuilder builder;
    builder.setSpout("in", source, tasks);
    builder.setBolt("out", sink).globalGrouping("in");
    return builder;
  }

  static CaptureBolt readToEnd(KafkaSpout source, const Config& config = {}, int tasks = 1) {
    const CaptureBolt capture;
    run(pipe(source.finishAtEnd(), capture, tasks), config);
    return capture;
  }

  void injectErrors(std::int16_t request, const std::vector<rd_kafka_resp_err_t>& errors) const {
    rd_kafka_mock_push_request_errors_array(kafka.mock(), request, errors.size(), errors.data());
  }

  Brokers kafka;
  std::string topic = kafka.createTopic("topic");
  std::string group = kafka.name("group");
};

}  // namespace bora::test
