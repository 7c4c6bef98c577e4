// Runs the real `bora`, and reads what it prints.
#pragma once

#include <map>

#include <gmock/gmock.h>

#include "tests/cli/paths.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {

using Words = std::vector<std::string>;
using WordCounts = std::map<std::string, std::int64_t>;

/// The command line of `bora` with these arguments.
Words bora(Words arguments);

/// The command line that runs one of topologies/scenarios.cpp.
Words scenario(const std::string& name, const Words& options = {});

Words linesOf(const std::string& text);

/// Reads JSON lines of "word" and "count". Words keep their escapes.
WordCounts countsIn(const std::string& output);

/// The same every time: lines of words of very unequal frequencies, none of which JSON escapes.
std::string sampleText(int lines);

/// What tr, sort and uniq make of a file.
WordCounts countsByCoreutils(const std::string& file);

/// Whether the process ended with `status`, and with one sentence of its own that holds `cause`.
testing::AssertionResult refused(const ProcessResult& result, int status, std::string_view cause);

}  // namespace bora::test
