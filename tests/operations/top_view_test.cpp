#include "cli/top_view.hpp"

#include <gmock/gmock.h>

#include "connectors/terminal_text.hpp"

namespace bora::cli {
namespace {

using internal::ComponentView;
using internal::LiveView;
using testing::HasSubstr;
using testing::Not;

LiveView example() {
  ComponentView spout;
  spout.id = "lines";
  spout.isSpout = true;
  spout.executorCount = 1;
  spout.rates.emitted = 1'234'567;
  spout.rates.failed = 0.25;
  spout.completeLatency = {.p50 = 0.0123, .p99 = 1.5};
  spout.busy = 0.1;
  spout.blocked = 0.85;
  spout.lagRecords = 45'600;

  ComponentView bolt;
  bolt.id = "means";
  bolt.executorCount = 4;
  bolt.rates.executed = 999.7;
  bolt.executeLatency = {.p50 = 80e-9, .p99 = 2.5e-6};
  bolt.busy = 0.98;
  bolt.queueBytes = 3 << 20;
  bolt.sampling = {.rate = 0.125, .error = 0.03, .goal = {{.goal = "within 2%", .missed = {"error"}}}};

  return {.name = "stocks",
          .id = "1",
          .status = "ACTIVE",
          .uptime = 185,
          .span = 5,
          .components = {spout, bolt},
          .workers = {{.host = "a",
                       .port = 6700,
                       .pid = 42,
                       .state = "active",
                       .uptime = 30,
                       .cores = 1.5,
                       .residentBytes = 64 << 20,
                       .age = 0.5},
                      {.host = "b", .port = 6700, .state = "starting"}},
          .bottleneck = {{"means", "'means' is busy 98% of the time."}}};
}

std::string shown(const LiveView& view, ScreenSize size = {}, std::string_view outage = {}) {
  std::string text;
  for (const ScreenLine& line : topLines(view, size, outage)) text += line.text + '\n';
  return text;
}

TEST(TopView, ShowsComponentsGoalsAndWorkers) {
  EXPECT_EQ(shown(example()), R"(stocks  ACTIVE  up 3m 05s  2 workers
Bottleneck: 'means' is busy 98% of the time.

COMPONENT  EXEC  IN/S  OUT/S  FAIL/S     P50    P99  BUSY  BLOCKED  QUEUE    LAG  SAMPLE
lines         1     -  1.23M    0.25  12.3ms   1.5s   10%      85%      -  45.6k       -
means *       4    1k      0       0    80ns  2.5us   98%       0%   3MiB      -   12.5%

Goal of means: within 2%; MISSED (error), keeping 12.5% of the input, with an error of 3%

WORKER   CPU  MEMORY  STATE     PID   UP
a:6700  150%   64MiB  active     42  30s
b:6700     -       -  starting    -    -
)");
}

TEST(TopView, LeavesOutWhatIsEmptyAndThenWhatMattersLeast) {
  LiveView view = example();
  view.components[0].lagRecords.reset();
  EXPECT_THAT(shown(view), HasSubstr("QUEUE  SAMPLE\n"));
  EXPECT_THAT(shown(view, {.columns = 30}), HasSubstr("\nCOMPONENT  IN/S  OUT/S  BUSY\n"));
  EXPECT_THAT(shown(view, {.rows = 7}), testing::EndsWith("12.5%\n... 6 more lines; --once prints all\n"));
}

TEST(TopView, SaysWhenItIsStale) {
  LiveView view = example();
  EXPECT_THAT(shown(view), Not(HasSubstr("STALE")));
  EXPECT_THAT(shown(view, {.rows = 3}, "Nimbus is away"), HasSubstr("STALE: Nimbus is away"));
  view.isStale = true;
  EXPECT_THAT(shown(view), HasSubstr("STALE: a worker has not reported"));
}

TEST(TopView, AnyTextFitsAnyScreenAndHoldsNoControls) {
  const std::string hostile = "\033[2J\u009b2J\n\xff 日本語日本語 \u202e" + std::string(150, 'x');
  LiveView view = example();
  view.problem = view.components[1].id = view.workers[0].host = view.components[1].sampling->goal->goal = hostile;
  view.bottleneck = {hostile, hostile};
  for (std::size_t columns = 1; columns < 130; columns += 3) {
    const std::size_t rows = 1 + columns % 29;
    const std::vector<ScreenLine> lines = topLines(view, {columns, rows}, hostile);
    EXPECT_LE(lines.size(), rows);
    for (const ScreenLine& line : lines) {
      const internal::TerminalText safe = internal::forTerminal(line.text);
      EXPECT_EQ(safe.text, line.text);
      EXPECT_LE(safe.columns, columns) << line.text;
    }
  }
}

}  // namespace
}  // namespace bora::cli
