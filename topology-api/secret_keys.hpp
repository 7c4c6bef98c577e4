// Which config keys hold credentials.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace bora::internal {

/// The rest of such a key is the name of one of librdkafka's properties.
inline constexpr std::string_view kKafkaPrefix = "kafka.";

/// Among SASL and TLS settings, any that is not known to be harmless counts, so that a slip in a name gives nothing
/// away.
inline bool isSecretKey(std::string_view key) {
  constexpr std::array<std::string_view, 20> kHarmless{"sasl.kerberos.",
                                                       "sasl.mechanism",
                                                       "sasl.oauthbearer.client.id",
                                                       "sasl.oauthbearer.extensions",
                                                       "sasl.oauthbearer.method",
                                                       "sasl.oauthbearer.scope",
                                                       "sasl.oauthbearer.token.endpoint.url",
                                                       "sasl.username",
                                                       "ssl.ca.",
                                                       "ssl.certificate.",
                                                       "ssl.cipher.suites",
                                                       "ssl.crl.location",
                                                       "ssl.curves.list",
                                                       "ssl.endpoint.identification.algorithm",
                                                       "ssl.engine.id",
                                                       "ssl.engine.location",
                                                       "ssl.key.location",
                                                       "ssl.keystore.location",
                                                       "ssl.providers",
                                                       "ssl.sigalgs.list"};
  if (!key.starts_with(kKafkaPrefix)) return false;
  key.remove_prefix(kKafkaPrefix.size());
  if (key.find("password") != std::string_view::npos || key.find("secret") != std::string_view::npos) return true;
  return (key.starts_with("sasl.") || key.starts_with("ssl.")) &&
         std::ranges::none_of(kHarmless, [&](std::string_view start) { return key.starts_with(start); });
}

}  // namespace bora::internal
