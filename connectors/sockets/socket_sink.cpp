#include <bora/socket_sink.hpp>

#include "connectors/row_formats.hpp"
#include "connectors/sockets/line_sender.hpp"

namespace bora {
namespace {

void appendAsLine(std::string& line, Encoded value) {
  if (value.type() != ValueType::String) {
    value.appendJson(line);
  } else {
    for (const char byte : Decoder{value.bytes}.readString()) {
      if (byte == '\n' || byte == '\r') {
        line += byte == '\n' ? "\\n" : "\\r";
      } else {
        line += byte;
      }
    }
  }
  line += '\n';
}

}  // namespace

class SocketSink::Task {
 public:
  Task(const SocketSink& sink, TaskContext& context)
      : field_(sink.field_), sender_({sink.host_, sink.port_}, context) {}

  void add(const Tuple& in) {
    line_.clear();
    field_ ? appendAsLine(line_, in.get<Encoded>(*field_)) : json_.append(line_, in);
    sender_.send(line_, in);
  }

 private:
  std::optional<std::string> field_;
  internal::JsonLines json_;
  std::string line_;
  internal::LineSender sender_;
};

SocketSink::SocketSink(std::string host, int port)
    : host_(std::move(host)), port_(internal::tcp::checkedPort("SocketSink", host_, port, 1)) {}

SocketSink& SocketSink::text(std::string field) {
  field_ = std::move(field);
  return *this;
}

void SocketSink::declareOutputFields(OutputDeclarer& out) {
  if (!field_) return;
  for (const Subscription& input : out.inputs()) static_cast<void>(input.stream.positionOf(*field_));
}

void SocketSink::prepare(TaskContext& context) {
  task_ = std::make_shared<Task>(*this, context);
}

void SocketSink::execute(const Tuple& in, Collector& /*out*/) {
  task_->add(in);
}

void SocketSink::cleanup() {
  task_.reset();
}

}  // namespace bora
