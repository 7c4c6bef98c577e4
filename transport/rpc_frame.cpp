#include "transport/rpc_frame.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "transport/wire.hpp"

namespace bora::internal {
namespace {

constexpr std::uint8_t kRpcVersion = 1;
constexpr std::uint8_t kSuccess = 0;

std::string makeFrame(std::uint8_t second, std::string_view method, std::string_view body) {
  std::string frame;
  appendNumber(frame, kRpcVersion);
  appendNumber(frame, second);
  frame.append(method).append(body);
  return frame;
}

/// Takes the header off `frame`, and returns its second byte.
std::optional<std::uint8_t> takeHeader(std::string_view& frame) {
  if (frame.size() < 2 || takeNumber<std::uint8_t>(frame) != kRpcVersion) return std::nullopt;
  return takeNumber<std::uint8_t>(frame);
}

std::string tooLong(std::string_view what, std::size_t bytes) {
  return fmt::format("the {} has {} bytes, and the limit is {}", what, bytes, kMaxRpcBytes);
}

}  // namespace

std::optional<RpcRequest> RpcRequest::of(std::string_view frame) {
  const std::optional<std::uint8_t> methodBytes = takeHeader(frame);
  if (!methodBytes || *methodBytes > frame.size() || frame.size() - *methodBytes > kMaxRpcBytes) return std::nullopt;
  return RpcRequest{frame.substr(0, *methodBytes), frame.substr(*methodBytes)};
}

std::string RpcRequest::frame() const {
  if (method.size() > kMaxRpcMethodBytes) throw RpcError{RpcError::Code::Refused, "the method's name is too long"};
  if (body.size() > kMaxRpcBytes) throw RpcError{RpcError::Code::Refused, tooLong("request", body.size())};
  return makeFrame(static_cast<std::uint8_t>(method.size()), method, body);
}

std::optional<RpcReply> RpcReply::of(std::string_view frame) {
  const std::optional<std::uint8_t> code = takeHeader(frame);
  if (!code || RpcError::Code{*code} > RpcError::Code::NotLeader || frame.size() > kMaxRpcBytes) return std::nullopt;
  return RpcReply{*code == kSuccess ? std::nullopt : std::optional{RpcError::Code{*code}}, frame};
}

std::string RpcReply::frame() const {
  return makeFrame(failure ? static_cast<std::uint8_t>(*failure) : kSuccess, {}, body);
}

std::string answerRpc(const RpcServer::Handler& handler, const RpcRequest& request) {
  using enum RpcError::Code;
  const auto failure = [](RpcError::Code code, std::string_view text) {
    return RpcReply{code, text.substr(0, kMaxRpcBytes)}.frame();
  };
  try {
    const std::string reply = handler(request.method, request.body);
    if (reply.size() > kMaxRpcBytes) return failure(Refused, tooLong("reply", reply.size()));
    return RpcReply{std::nullopt, reply}.frame();
  } catch (const RpcError& error) {
    // The higher codes come from a call that the handler made, and would be untrue of this one.
    return failure(error.code() <= NotLeader ? error.code() : Refused, error.what());
  } catch (...) {
    return failure(Refused, currentExceptionText());
  }
}

}  // namespace bora::internal
