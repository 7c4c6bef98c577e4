#include "cli/top_view.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "cli/quantities.hpp"
#include "cli/reports.hpp"
#include "cli/table.hpp"
#include "connectors/terminal_text.hpp"

namespace bora::cli {
namespace {

using internal::ComponentView;
using internal::forTerminal;
using internal::LiveView;
using internal::Percentiles;
using Lines = std::vector<ScreenLine>;

/// In a cell that does not apply, or has not been measured.
constexpr const char* kNothing = "-";
constexpr std::size_t kMaxLinesOfSentence = 3;

/// At most three digits, in the first of `units` that allows it. Each is `step` times the last.
std::string scaled(double number, double step, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; number >= 999.5 && unit + 1 != units.end(); ++unit) number /= step;
  if (number > 0 && number < 0.01) return fmt::format("<0.01{}", *unit);
  return number >= 999.5 ? fmt::format("{:.0f}{}", number, *unit)
                         : fmt::format("{:.{}g}{}", number, number < 1 ? 2 : 3, *unit);
}

std::string amount(double number) {
  return scaled(number, 1'000, {"", "k", "M", "G"});
}

std::string bytes(double count) {
  return scaled(count, 1'024, {"B", "KiB", "MiB", "GiB"});
}

std::string span(double seconds) {
  if (seconds >= 100) return ageText(seconds);
  return seconds > 0 ? scaled(seconds * 1e9, 1'000, {"ns", "us", "ms", "s"}) : "0s";
}

std::string percent(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

std::string latency(const ComponentView& component, double Percentiles::* rank) {
  const std::optional<Percentiles>& times = component.isSpout ? component.completeLatency : component.executeLatency;
  return times ? span((*times).*rank) : kNothing;
}

std::string lag(const ComponentView& component) {
  if (component.lagRecords) return amount(*component.lagRecords);
  if (component.lagBytes) return bytes(*component.lagBytes);
  return component.watermarkLag ? span(*component.watermarkLag) : kNothing;
}

struct Column {
  const char* title;
  /// The lowest goes first.
  int importance;
  std::string (*cell)(const ComponentView&);
};

constexpr std::array<Column, 11> kColumns{{
    {"EXEC", 7, [](const ComponentView& it) { return std::to_string(it.executorCount); }},
    {"IN/S", 10, [](const ComponentView& it) { return it.isSpout ? kNothing : amount(it.rates.executed); }},
    {"OUT/S", 9, [](const ComponentView& it) { return amount(it.rates.emitted); }},
    {"FAIL/S", 8, [](const ComponentView& it) { return amount(it.rates.failed); }},
    {"P50", 1, [](const ComponentView& it) { return latency(it, &Percentiles::p50); }},
    {"P99", 6, [](const ComponentView& it) { return latency(it, &Percentiles::p99); }},
    {"BUSY", 11, [](const ComponentView& it) { return percent(it.busy); }},
    {"BLOCKED", 5, [](const ComponentView& it) { return percent(it.blocked); }},
    {"QUEUE", 4,
     [](const ComponentView& it) { return it.isSpout ? kNothing : bytes(static_cast<double>(it.queueBytes)); }},
    {"LAG", 3, lag},
    {"SAMPLE", 2, [](const ComponentView& it) { return it.sampling ? shareText(it.sampling->rate) : kNothing; }},
}};

/// Safe for a terminal, and never wider than `columns`.
std::string clipped(std::string_view text, std::size_t columns) {
  // The dots, and the escape of a last character, come on top of the limit.
  for (std::size_t limit = columns; limit > 0; --limit) {
    internal::TerminalText shown = forTerminal(text, limit);
    if (shown.columns <= columns) return std::move(shown.text);
  }
  return {};
}

/// Broken between words. The last line takes all that is left.
void addSentence(Lines& lines, std::string_view text, std::size_t columns, bool isBold = false) {
  for (std::size_t count = 1; count < kMaxLinesOfSentence && forTerminal(text).columns > columns; ++count) {
    std::size_t end = text.rfind(' ', columns);
    while (end != std::string_view::npos && end > 0 && forTerminal(text.substr(0, end)).columns > columns) {
      end = text.rfind(' ', end - 1);
    }
    if (end == std::string_view::npos || end == 0) break;
    lines.push_back({std::string{text.substr(0, end)}, isBold});
    text.remove_prefix(end + 1);
  }
  lines.push_back({std::string{text}, isBold});
}

Lines heading(const LiveView& view, std::size_t columns, std::string_view outage) {
  std::string title = fmt::format("{}  {}  up {}  {}", view.name, view.status, ageText(view.uptime),
                                  counted(view.workers.size(), "worker"));
  if (view.restarts > 0) title += ", " + counted(view.restarts, "restart");
  Lines lines{{title, true}};
  if (!outage.empty()) {
    addSentence(lines, fmt::format("STALE: {}", outage), columns, true);
  } else if (view.isStale) {
    addSentence(lines, "STALE: a worker has not reported lately, so these figures are incomplete", columns, true);
  }
  if (!view.problem.empty()) addSentence(lines, "Problem: " + view.problem, columns, true);
  if (view.bottleneck) {
    addSentence(lines, "Bottleneck: " + view.bottleneck->reason, columns);
  } else if (view.span > 0) {
    lines.push_back({"Bottleneck: none"});
  } else if (!view.workers.empty()) {
    lines.push_back({"Nothing has been measured yet."});
  }
  return lines;
}

Lines withBoldHeader(std::string_view alignments, const std::vector<Row>& rows) {
  Lines lines;
  for (std::string& text : tableLines(alignments, rows)) lines.push_back({std::move(text), lines.empty()});
  return lines;
}

Lines componentTable(const LiveView& view, std::size_t columns) {
  std::vector<Column> shown{kColumns.begin(), kColumns.end()};
  std::erase_if(shown, [&](const Column& column) {
    return std::ranges::all_of(view.components, [&](const ComponentView& it) { return column.cell(it) == kNothing; });
  });
  while (!shown.empty()) {
    std::vector<Row> rows{{"COMPONENT"}};
    for (const Column& column : shown) rows.back().emplace_back(column.title);
    for (const ComponentView& component : view.components) {
      const bool holdsBack = view.bottleneck && view.bottleneck->component == component.id;
      rows.push_back({clipped(component.id, std::max<std::size_t>(columns / 4, 9)) + (holdsBack ? " *" : "")});
      for (const Column& column : shown) rows.back().push_back(column.cell(component));
    }
    Lines lines = withBoldHeader('<' + std::string(shown.size(), '>'), rows);
    if (lines.front().text.size() <= columns || shown.size() == 1) return lines;
    shown.erase(std::ranges::min_element(shown, {}, &Column::importance));
  }
  return {};
}

Lines goals(const LiveView& view, std::size_t columns) {
  Lines lines;
  for (const ComponentView& component : view.components) {
    if (!component.sampling || !component.sampling->goal) continue;
    const auto& [rate, error, goal] = *component.sampling;
    const std::string verdict =
        goal->missed.empty() ? "met" : fmt::format("MISSED ({})", fmt::join(goal->missed, ", "));
    addSentence(lines,
                fmt::format("Goal of {}: {}; {}, keeping {} of the input{}", component.id, goal->goal, verdict,
                            shareText(rate), error ? ", with an error of " + shareText(*error) : ""),
                columns, !goal->missed.empty());
  }
  return lines;
}

Lines workerTable(const LiveView& view) {
  if (view.workers.empty()) return {};
  std::vector<Row> rows{{"WORKER", "CPU", "MEMORY", "STATE", "PID", "UP"}};
  for (const internal::WorkerView& worker : view.workers) {
    const bool isHeard = worker.age.has_value();
    rows.push_back({fmt::format("{}:{}", worker.host, worker.port), isHeard ? percent(worker.cores) : kNothing,
                    isHeard ? bytes(static_cast<double>(worker.residentBytes)) : kNothing, worker.state,
                    worker.pid > 0 ? std::to_string(worker.pid) : kNothing,
                    isHeard ? ageText(worker.uptime) : kNothing});
  }
  return withBoldHeader("<>><>>", rows);
}

}  // namespace

std::vector<ScreenLine> topLines(const LiveView& view, ScreenSize size, std::string_view outage) {
  Lines lines = heading(view, size.columns, outage);
  for (const Lines& part : {componentTable(view, size.columns), goals(view, size.columns), workerTable(view)}) {
    if (!part.empty()) lines.emplace_back();
    lines.insert(lines.end(), part.begin(), part.end());
  }
  if (const std::size_t wanted = lines.size(); wanted > size.rows) {
    lines.resize(size.rows);
    if (size.rows > 2) lines.back() = {fmt::format("... {} more lines; --once prints all", wanted - size.rows + 1)};
  }
  for (ScreenLine& line : lines) line.text = clipped(line.text, size.columns);
  return lines;
}

}  // namespace bora::cli
