// The frames of rpc.hpp, with no socket:
//
//   request: u8 version (1), u8 length of the method's name, the name, the body
//   reply:   u8 version (1), u8 0 and the body, or an `RpcError::Code` from 1 to 3 and its text
#pragma once

#include <optional>

#include "transport/rpc.hpp"

namespace bora::internal {

inline constexpr std::size_t kMaxRpcMethodBytes = 255;
inline constexpr std::size_t kMaxRpcFrameBytes = 2 + kMaxRpcMethodBytes + kMaxRpcBytes;

struct RpcRequest {
  /// Nothing if the frame is malformed. The result is a view of it.
  static std::optional<RpcRequest> of(std::string_view frame);
  /// Throws `RpcError` if a part is too long.
  [[nodiscard]] std::string frame() const;

  std::string_view method;
  std::string_view body;
};

struct RpcReply {
  /// Nothing if the frame is malformed. The result is a view of it.
  static std::optional<RpcReply> of(std::string_view frame);
  [[nodiscard]] std::string frame() const;

  /// If it is set, `body` is the error's text.
  std::optional<RpcError::Code> failure;
  std::string_view body;
};

/// The frame of the reply, whatever `handler` returns or throws.
std::string answerRpc(const RpcServer::Handler& handler, const RpcRequest& request);

}  // namespace bora::internal
