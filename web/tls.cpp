#include "web/tls.hpp"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "os/files.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// For TLS 1.2: forward secrecy and authenticated encryption, which all of 1.3's ciphers have.
constexpr const char* kCiphers = "ECDHE+AESGCM:ECDHE+CHACHA20";

[[noreturn]] void fail(const std::string& what) {
  const char* const reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  throw Error{reason == nullptr ? what : fmt::format("{} (OpenSSL says: {})", what, reason)};
}

/// Also checks that the file can be read, which OpenSSL would report less clearly.
std::string describe(std::string_view setting, const std::filesystem::path& file) {
  try {
    readAt(openFile(file, O_RDONLY), 0, 1, file);
  } catch (const Error& error) {
    throw Error{fmt::format("{}: {}", setting, error.what())};
  }
  return fmt::format("{}: '{}'", setting, printable(file.native()));
}

}  // namespace

void configureTls(SSL_CTX* context, const std::filesystem::path& certificate, const std::filesystem::path& key) {
  const std::string certificateName = describe("ui.https.certificate", certificate);
  const std::string keyName = describe("ui.https.key", key);

  ERR_clear_error();
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  if (SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1 || SSL_CTX_set_cipher_list(context, kCiphers) != 1) {
    fail("cannot set up TLS 1.2");
  }
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    fail(certificateName + " holds no usable certificate in PEM form");
  }

  // Otherwise OpenSSL would ask the terminal for a passphrase. Asio owns the callback's data, so that stays null.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  const bool isLoaded = SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) == 1;
  if (!isLoaded && ERR_GET_REASON(ERR_peek_error()) != X509_R_KEY_VALUES_MISMATCH) {
    fail(keyName + " holds no private key in PEM form without a passphrase");
  }
  if (!isLoaded || SSL_CTX_check_private_key(context) != 1) fail(keyName + " is not the key of the certificate");
}

bool isCertifiedFor(const SSL_CTX* context, const std::string& host) {
  X509* const certificate = SSL_CTX_get0_certificate(context);
  return X509_check_ip_asc(certificate, host.c_str(), 0) == 1 ||
         X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1;
}

}  // namespace bora::internal
