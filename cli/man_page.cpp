// `bora man-page`: writes bora(1) in roff, from the descriptions that help is made of.
#include <fmt/core.h>

#include "cli/help.hpp"
#include "cli/verbs.hpp"

namespace bora::cli {
namespace {

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
bora \- run and manage stream\-processing topologies
.SH SYNOPSIS
.B bora
.I COMMAND
.RI [ ARG ...]
.br
.B bora \-\-help
|
.B \-\-version
.SH DESCRIPTION
Bora is a Storm\-style stream processor.
Results go to standard output; progress, logs and errors go to standard error.
Every command takes
.B \-h
or
.BR \-\-help .
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH ENVIRONMENT
.TP
.B BORA_HOME
The folder in which commands look for a cluster\(aqs bora.yaml and secret; by default \(ti/.bora.
.SH "SEE ALSO"
The manual, which is installed in share/doc/bora.
)";

/// So that roff takes none of it for a request, and prints what a shell accepts.
std::string escaped(std::string_view text) {
  std::string roff;
  for (const char letter : text) {
    if (letter == '.' && (roff.empty() || roff.back() == '\n')) roff += "\\&";
    switch (letter) {
      case '\\':
        roff += "\\e";
        break;
      case '-':
        roff += "\\-";
        break;
      case '\'':
        roff += "\\(aq";
        break;
      case '~':
        roff += "\\(ti";
        break;
      default:
        roff += letter;
    }
  }
  return roff;
}

/// A paragraph that is laid out with spaces keeps its lines.
void printParagraphs(std::string_view text) {
  while (!text.empty()) {
    const std::string_view paragraph = text.substr(0, std::min(text.find("\n\n"), text.find_last_not_of('\n') + 1));
    const bool isLaidOut = paragraph.find("  ") != std::string_view::npos;
    fmt::print(".PP\n{}{}\n{}", isLaidOut ? ".nf\n" : "", escaped(paragraph), isLaidOut ? ".fi\n" : "");
    text.remove_prefix(std::min(text.find_first_not_of('\n', paragraph.size()), text.size()));
  }
}

void printVerb(const Verb& verb) {
  fmt::print(".SS bora {}\n\\fB{}\\fR\n.PP\n{}.\n", escaped(verb.name), escaped(synopsis(verb)), escaped(verb.summary));
  if (verb.details != nullptr) printParagraphs(verb.details());
  for (const Option& option : verb.options) {
    fmt::print(".TP\n\\fB{}\\fR\n{}\n", escaped(spellings(option)), escaped(option.help));
  }
}

ExitStatus printManPage(const Arguments& /*arguments*/) {
  fmt::print(".TH BORA 1 \"\" \"bora {}\" \"User Commands\"\n{}", BORA_VERSION, kOpening);
  for (const Verb& verb : allVerbs()) {
    if (!verb.hidden) printVerb(verb);
  }
  fmt::print(".SH \"EXIT STATUS\"\n{}.\n{}", kExitStatuses, kClosing);
  return ExitStatus::Done;
}

}  // namespace

Verb manPageVerb() {
  return {.name = "man-page", .summary = "Write the man page", .run = printManPage, .hidden = true};
}

}  // namespace bora::cli
