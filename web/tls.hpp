// The server's side of TLS.
#pragma once

#include <openssl/types.h>

#include <filesystem>
#include <string>

namespace bora::internal {

/// TLS 1.2 or later, with a chain of certificates and its key from PEM files. Throws `Error` with the file at fault.
void configureTls(SSL_CTX* context, const std::filesystem::path& certificate, const std::filesystem::path& key);

/// Whether a client that asked for this name or address would accept the context's certificate as being for it.
bool isCertifiedFor(const SSL_CTX* context, const std::string& host);

}  // namespace bora::internal
