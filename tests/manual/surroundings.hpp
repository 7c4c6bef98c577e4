// What the manual's fragments of C++ take for granted. They are only compiled, so nothing here is defined.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include <gtest/gtest.h>

#include <bora/board.hpp>
#include <bora/bora.hpp>
#include <bora/testing.hpp>

using namespace std::chrono_literals;

extern bora::TopologyBuilder builder;
extern bora::StreamBuilder streams;
extern bora::Config config;
extern bora::LocalCluster cluster;
extern bora::TaskContext& context;
extern bora::Board& board;
extern const std::vector<std::string> args;

struct AnyBolt : bora::BasicBolt {
  void execute(const bora::Tuple& in, bora::BasicCollector& out) override;
};
struct AnySpout : bora::Spout {
  void declareOutputFields(bora::OutputDeclarer& out) override;
  void nextTuple(bora::SpoutCollector& out) override;
};
using Audit = AnyBolt;
using Dedupe = AnyBolt;
using Lookup = AnyBolt;
using PushToGraphite = AnyBolt;
using Review = AnyBolt;
using Shout = AnyBolt;
using Split = AnyBolt;
using Trades = AnySpout;

struct BoltWithMembers : bora::BasicBolt {
  bora::Histogram* sizes_;
  bora::ValueState<int> clicks_;
  bora::Timers timers_;
  bora::Timers deadlines_;
};

struct Mean {
  double sum;
  std::int64_t count;
};
struct Order {
  std::int64_t id;
  std::string shop;
  std::string user;
};

extern const bora::Pattern theft;

namespace api_page {
extern const bora::Tuple in;
extern bora::Collector& out;
extern const std::string word;
extern double threshold, highest;
}  // namespace api_page

namespace connectors_page {
struct Database {
  std::uint64_t prepare(const std::vector<int>& rows);
  void commit(std::uint64_t transaction);
};
}  // namespace connectors_page

namespace patterns_page {
struct Payment {
  std::string card;
  double amount;
};
extern const bora::PatternMatcher matcher;
bool isTiny(const bora::Tuple& event);
bool isLogin(const bora::Tuple& event);
}  // namespace patterns_page

namespace sketches_page {
extern const bora::HyperLogLog others;
}

namespace state_page {
extern bora::ValueState<double> totals_, byMinute_;
extern bora::ValueState<bool> seen_;
extern const std::string ticker;
extern const bora::Time minute;
extern const double price;
}  // namespace state_page

namespace streams_page {
struct Trade {
  std::string ticker;
  double price;
  std::int64_t size;
};
struct View {
  std::string page;
  std::string user;
};
struct Event {
  std::int64_t order;
  bool isPaid;
};
struct Overdue {
  std::int64_t order;
};
struct Shipment {
  std::int64_t order;
  std::string address;
};
struct Payment {
  std::string card;
  double amount;
};
struct Response {
  bool ok;
  std::string body;
  std::string error;
};
struct Client {
  explicit Client(std::string_view host);
  void get(std::string_view key, std::function<void(const Response&)> done);
};

extern bora::Stream<Trade> trades;
extern bora::Stream<View> views;
extern bora::Stream<Order> orders;
extern bora::Stream<Event> events;
bool isLarge(const Payment& payment);
}  // namespace streams_page

namespace readme_page {
using streams_page::Trade;
}
