// Functions of text. Positions and lengths count characters, from 1. A result is a view of an argument where it can be.
#include <fmt/core.h>

#include "connectors/utf8.hpp"
#include "sql/expression/characters.hpp"
#include "sql/expression/function.hpp"

namespace bora::sql {
namespace {

using enum Type;

constexpr std::size_t kNowhere = std::string_view::npos;

[[noreturn]] void refuseLength(const Call& call) {
  call.fail(fmt::format("the text would be longer than the limit of {} MiB", kMaxTextBytes >> 20U));
}

void append(const Call& call, std::string& out, std::string_view text) {
  if (out.size() + text.size() > kMaxTextBytes) refuseLength(call);
  out += text;
}

void appendCopies(const Call& call, std::string& out, std::string_view text, std::int64_t count) {
  if (text.empty()) return;
  if (count > static_cast<std::int64_t>(kMaxTextBytes / text.size())) refuseLength(call);
  for (; count > 0; --count) append(call, out, text);
}

std::string_view firstOf(std::string_view text, std::int64_t count) {
  return text.substr(0, bytesOf(text, count));
}

std::string_view after(std::string_view text, std::int64_t count) {
  return text.substr(bytesOf(text, count));
}

template <LetterCase Wanted>
Datum inCase(Call& call) {
  std::string& text = call.buffer();
  appendInCase(text, call.text(0), Wanted);
  return ofText(text);
}

// Positions before the first count towards the length.
Datum substring(Call& call) {
  const std::int64_t start = call.integer(1);
  const std::string_view rest = after(call.text(0), std::max<std::int64_t>(start, 1) - 1);
  if (call.size() == 2) return ofText(rest);
  const std::int64_t length = call.integer(2);
  if (length < 0) call.fail("the length of a substring cannot be negative");
  return ofText(firstOf(rest, start >= 1 ? length : std::max<std::int64_t>(start + length, 1) - 1));
}

bool unlessLengthIsConstant(const Expression& call) {
  const Datum length = constantOf(call.arguments[2]);
  return length.isNull || length.integer < 0;
}

Datum left(Call& call) {
  const std::int64_t count = call.integer(1);
  return ofText(firstOf(call.text(0), count >= 0 ? count : countCharacters(call.text(0)) + count));
}

Datum right(Call& call) {
  const std::int64_t count = std::max(call.integer(1), -INT64_MAX);
  return ofText(after(call.text(0), count >= 0 ? countCharacters(call.text(0)) - count : -count));
}

template <bool AtStart, bool AtEnd>
Datum trim(Call& call) {
  std::string_view text = call.text(0);
  const std::string_view unwanted = call.size() > 1 ? call.text(1) : " ";
  const auto isUnwanted = [&](std::size_t at) { return unwanted.find(characterAt(text, at)) != kNowhere; };
  while (AtStart && !text.empty() && isUnwanted(0)) text.remove_prefix(widthAt(text, 0));
  if (!AtEnd) return ofText(text);
  std::size_t end = 0;
  for (std::size_t at = 0; at < text.size(); at += widthAt(text, at)) {
    if (!isUnwanted(at)) end = at + widthAt(text, at);
  }
  return ofText(text.substr(0, end));
}

template <bool AtStart>
Datum pad(Call& call) {
  const std::string_view text = firstOf(call.text(0), call.integer(1));
  const std::string_view fill = call.size() > 2 ? call.text(2) : " ";
  const std::int64_t missing = call.integer(1) - countCharacters(text);
  if (missing <= 0 || fill.empty()) return ofText(text);
  const std::int64_t fillLength = countCharacters(fill);
  std::string& padded = call.buffer();
  if (!AtStart) append(call, padded, text);
  appendCopies(call, padded, fill, missing / fillLength);
  append(call, padded, firstOf(fill, missing % fillLength));
  if (AtStart) append(call, padded, text);
  return ofText(padded);
}

Datum replace(Call& call) {
  std::string_view rest = call.text(0);
  const std::string_view from = call.text(1);
  if (from.empty()) return call[0];
  std::string& replaced = call.buffer();
  for (std::size_t at = rest.find(from); at != kNowhere; at = rest.find(from)) {
    append(call, replaced, rest.substr(0, at));
    append(call, replaced, call.text(2));
    rest.remove_prefix(at + from.size());
  }
  append(call, replaced, rest);
  return ofText(replaced);
}

Datum position(Call& call) {
  const std::size_t at = call.text(0).find(call.text(1));
  return ofInteger(at == kNowhere ? 0 : countCharacters(call.text(0).substr(0, at)) + 1);
}

Datum splitPart(Call& call) {
  const std::string_view text = call.text(0);
  const std::string_view delimiter = call.text(1);
  const auto endOfPart = [&](std::size_t start) { return delimiter.empty() ? kNowhere : text.find(delimiter, start); };
  std::int64_t part = call.integer(2);
  if (part == 0) call.fail("split_part counts from 1, or back from -1");
  if (part < 0) {
    part += 2;
    for (std::size_t end = endOfPart(0); end != kNowhere; end = endOfPart(end + delimiter.size())) ++part;
    if (part < 1) return ofText({});
  }
  std::size_t start = 0;
  for (; part > 1; --part) {
    const std::size_t end = endOfPart(start);
    if (end == kNowhere) return ofText({});
    start = end + delimiter.size();
  }
  return ofText(text.substr(start, endOfPart(start) - start));
}

Datum reverse(Call& call) {
  const std::string_view text = call.text(0);
  std::string& reversed = call.buffer();
  reversed.resize(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character = characterAt(text, at);
    at += character.size();
    character.copy(&reversed[text.size() - at], character.size());
  }
  return ofText(reversed);
}

Datum repeat(Call& call) {
  std::string& repeated = call.buffer();
  appendCopies(call, repeated, call.text(0), call.integer(1));
  return ofText(repeated);
}

Datum firstCodePoint(Call& call) {
  return ofInteger(call.text(0).empty() ? 0 : codePointOf(characterAt(call.text(0), 0)));
}

Datum fromCodePoint(Call& call) {
  const std::int64_t point = call.integer(0);
  if (point < 1 || point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) {
    call.fail(fmt::format("{} is not the code of a character", point));
  }
  std::string& text = call.buffer();
  internal::appendUtf8(text, static_cast<char32_t>(point));
  return ofText(text);
}

/// Joins the arguments from `first` on that are not null.
Datum join(Call& call, std::size_t first, std::string_view separator) {
  std::string& joined = call.buffer();
  std::string_view before;
  for (std::size_t i = first; i < call.size(); ++i) {
    if (call[i].isNull) continue;
    append(call, joined, before);
    append(call, joined, call.text(i));
    before = separator;
  }
  return ofText(joined);
}

Datum concat(Call& call) {
  return join(call, 0, {});
}

Datum concatWithSeparator(Call& call) {
  return call[0].isNull ? Datum{} : join(call, 1, call.text(0));
}

template <std::size_t Least>
Type bindAsTexts(Expression& call) {
  requireArguments(call, Least);
  for (Expression& argument : call.arguments) {
    const Position place = argument.position;
    argument = cast(std::move(argument), Text, place);
  }
  return Text;
}

Type bindConcatenation(Expression& call) {
  requireArguments(call, 2, 2);
  if (!converts(call.arguments[0], Text) && !converts(call.arguments[1], Text)) {
    throw QueryError{call.position, fmt::format("|| needs text on one side, but has {} and {}",
                                                nameOf(call.arguments[0].type), nameOf(call.arguments[1].type))};
  }
  return bindAsTexts<2>(call);
}

constexpr auto kLenient = Function::Form::Lenient;

constexpr auto kTextFunctions = std::to_array<Function>({
    {.name = "||", .kernel = concat, .mayFail = risky, .bind = bindConcatenation},
    {.name = "concat", .kernel = concat, .mayFail = risky, .form = kLenient, .bind = bindAsTexts<1>},
    {.name = "concat_ws", .kernel = concatWithSeparator, .mayFail = risky, .form = kLenient, .bind = bindAsTexts<2>},
    {"length", {Text}, Integer, [](Call& call) { return ofInteger(countCharacters(call.text(0))); }},
    {"octet_length", {Text}, Integer, [](Call& call) { return ofInteger(std::ssize(call.text(0))); }},
    {"lower", {Text}, Text, inCase<LetterCase::Lower>},
    {"upper", {Text}, Text, inCase<LetterCase::Upper>},
    {"substring", {Text, Integer}, Text, substring},
    {"substring", {Text, Integer, Integer}, Text, substring, unlessLengthIsConstant},
    {"left", {Text, Integer}, Text, left},
    {"right", {Text, Integer}, Text, right},
    {"btrim", {Text}, Text, trim<true, true>},
    {"btrim", {Text, Text}, Text, trim<true, true>},
    {"ltrim", {Text}, Text, trim<true, false>},
    {"ltrim", {Text, Text}, Text, trim<true, false>},
    {"rtrim", {Text}, Text, trim<false, true>},
    {"rtrim", {Text, Text}, Text, trim<false, true>},
    {"lpad", {Text, Integer}, Text, pad<true>, risky},
    {"lpad", {Text, Integer, Text}, Text, pad<true>, risky},
    {"rpad", {Text, Integer}, Text, pad<false>, risky},
    {"rpad", {Text, Integer, Text}, Text, pad<false>, risky},
    {"replace", {Text, Text, Text}, Text, replace, risky},
    {"strpos", {Text, Text}, Integer, position},
    {"split_part", {Text, Text, Integer}, Text, splitPart, risky},
    {"starts_with",
     {Text, Text},
     Boolean,
     [](Call& call) { return ofBoolean(call.text(0).starts_with(call.text(1))); }},
    {"ends_with", {Text, Text}, Boolean, [](Call& call) { return ofBoolean(call.text(0).ends_with(call.text(1))); }},
    {"contains",
     {Text, Text},
     Boolean,
     [](Call& call) { return ofBoolean(call.text(0).find(call.text(1)) != kNowhere); }},
    {"reverse", {Text}, Text, reverse},
    {"repeat", {Text, Integer}, Text, repeat, risky},
    {"ascii", {Text}, Integer, firstCodePoint},
    {"chr", {Integer}, Text, fromCodePoint, risky},
});

}  // namespace

std::span<const Function> textFunctions() {
  return kTextFunctions;
}

}  // namespace bora::sql
