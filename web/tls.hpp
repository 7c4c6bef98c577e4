// The server's side of TLS.
#pragma once

#include <openssl/types.h>

#include <filesystem>

namespace bora::internal {

/// TLS 1.2 or later, with a chain of certificates and its key from PEM files. Throws `Error` with the file at fault.
void configureTls(SSL_CTX* context, const std::filesystem::path& certificate, const std::filesystem::path& key);

}  // namespace bora::internal
