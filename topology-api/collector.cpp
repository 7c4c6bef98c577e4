#include <bora/collector.hpp>

namespace bora {
namespace {

class NoOutput final : public detail::BoltOutput {
 public:
  [[nodiscard]] std::size_t findStream(std::string_view /*name*/) const override { return 0; }
  void emit(const detail::EmitOptions& /*options*/, std::string_view /*payload*/, std::size_t /*count*/) override {}
  void ack(const Tuple& /*tuple*/) override {}
  void fail(const Tuple& /*tuple*/) override {}
  void resetTimeout(const Tuple& /*tuple*/) override {}
};

}  // namespace

AsyncCollector::AsyncCollector() : AsyncCollector(std::make_shared<NoOutput>()) {}

}  // namespace bora
