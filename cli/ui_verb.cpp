// `bora ui`: a link that signs in to the leading Nimbus's web UI.
#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/json_reports.hpp"
#include "cli/nimbus_client.hpp"
#include "cli/verbs.hpp"
#include "topology-api/text.hpp"
#include "web/tokens.hpp"

namespace bora::cli {
namespace {

constexpr Option kReadOnlyOption{.name = "read-only", .help = "Give the token that only reads metrics and listings"};

ExitStatus ui(const Arguments& arguments) {
  NimbusClient nimbus{arguments};
  internal::UiReport report;
  nimbus.withLeader([&](internal::RpcClient& leader) {
    internal::call(leader, internal::nimbus_rpc::kList, {}, kReadTimeout);  // a standby refuses this, but has a UI
    report = internal::call(leader, internal::nimbus_rpc::kUi, {}, kReadTimeout);
  });
  if (report.url.empty()) {
    throw Error{
        fmt::format("the leading Nimbus serves no web UI{}{}", report.problem.empty() ? "" : ": ", report.problem)};
  }
  const auto tokens = internal::HttpTokens::of(nimbus.secret());
  const std::string& token = arguments.has(kReadOnlyOption.name) ? tokens.readOnly : tokens.admin;
  const std::string link = internal::signInLink(report.url, token);
  fmt::print("{}\n", arguments.has(kJsonOption.name) ? signInJson(report.url, token, link) : internal::printable(link));
  return ExitStatus::Done;
}

std::string uiDetails() {
  return "The link holds a token. Whoever has it can see tuples and logs, and can rebalance and kill\n"
         "topologies; give scrapers and onlookers the one from --read-only.\n"
         "--json gives the url, to which scripts add routes, the token and the whole link.\n";
}

}  // namespace

Verb uiVerb() {
  return {.name = "ui",
          .summary = "Print a link that signs in to the cluster's web UI",
          .options = {kReadOnlyOption, kJsonOption, kConfigFileOption},
          .details = uiDetails,
          .run = ui};
}

}  // namespace bora::cli
