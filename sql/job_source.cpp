#include "sql/job_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/core.h>

#include "connectors/decoders.hpp"
#include "connectors/formats/characters.hpp"
#include "connectors/text_format.hpp"
#include "os/files.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

namespace fs = std::filesystem;

/// Only so that a wrong file is not read whole: the parser's own limit is lower.
constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20U;
constexpr std::size_t kMaxFrozenBytes = std::size_t{64} << 20U;
constexpr std::string_view kMagic = "BORASQL";
constexpr std::int64_t kVersion = 1;

/// Up to one byte more than the limit, of a file or a pipe.
std::string bytesOf(const fs::path& path) {
  const internal::Descriptor opened = path == "-" ? internal::Descriptor{} : internal::openFile(path, O_RDONLY);
  std::string bytes;
  std::size_t size = 0;
  for (ssize_t count = 1; count != 0 && size <= kMaxFileBytes;) {
    if (size == bytes.size()) bytes.resize(std::min((2 * size) + 4096, kMaxFileBytes + 1));
    count = ::read(opened ? opened.get() : STDIN_FILENO, &bytes[size], bytes.size() - size);
    if (count < 0 && errno != EINTR) internal::throwErrno("read", path);
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  bytes.resize(size);
  return bytes;
}

Schema decodeSchema(Decoder& in) {
  Schema schema;
  for (std::size_t left = in.readMapSize(); left > 0; --left) {
    Field& field = schema.emplace_back(Field{std::string{in.readString()}});
    field.type = static_cast<Type>(in.readUnsigned(static_cast<std::uint64_t>(Type::Nested)));
  }
  return schema;
}

}  // namespace

JobSource readJob(const fs::path& path) {
  const std::string label = path == "-" ? "standard input" : internal::quoted(path.native());
  const std::string bytes = bytesOf(path);
  internal::refuseForeign(bytes, label);
  std::string script = internal::decodedText(bytes, true, FileFormat::Encoding::Auto, label, kMaxFileBytes + 1);
  if (std::max(bytes.size(), script.size()) > kMaxFileBytes) {
    throw Error{fmt::format("{} has more than {} bytes, which is too long for a script", label, kMaxFileBytes)};
  }
  if (script.starts_with(internal::kByteOrderMark)) script.erase(0, internal::kByteOrderMark.size());
  if (std::error_code unknown; path == "-" || !fs::is_regular_file(path, unknown)) return {std::move(script)};
  return {std::move(script), path, path.parent_path()};
}

std::string encodeFrozenJob(const JobSource& source) {
  Encoder out;
  out.writeEncoded(kMagic);
  out.writeInt(kVersion);
  out.writeString(source.script);
  out.writeInt(source.parallelism.value());
  out.beginList(source.givenTables.size());
  for (const auto& [name, path] : source.givenTables) out.writeString(name);
  out.beginMap(source.frozen.value().size());
  for (const auto& [name, facts] : *source.frozen) {
    out.writeString(name);
    out.beginList(2);
    out.writeString(facts.path);
    out.beginMap(facts.schema.size());
    for (const Field& field : facts.schema) {
      out.writeString(field.name);
      out.writeInt(static_cast<std::int64_t>(field.type));
    }
  }
  return std::string{out.bytes()};
}

JobSource readFrozenJob(const fs::path& path) {
  const std::string bytes = internal::readWholeFile(path, kMaxFrozenBytes);
  if (!bytes.starts_with(kMagic)) throw Error{fmt::format("{} is not a SQL job", internal::quoted(path.native()))};
  Decoder in{std::string_view{bytes}.substr(kMagic.size())};
  if (const std::int64_t version = in.readInt(); version != kVersion) {
    throw Error{fmt::format("the SQL job has version {}, and this Bora reads version {}", version, kVersion)};
  }
  JobSource source{std::string{in.readString()}};
  source.parallelism = static_cast<int>(in.readInt(1, INT32_MAX));
  for (std::size_t left = in.readListSize(); left > 0; --left) source.givenTables[std::string{in.readString()}];
  KnownFiles& files = source.frozen.emplace();
  for (std::size_t left = in.readMapSize(); left > 0; --left) {
    FileFacts& facts = files[std::string{in.readString()}];
    if (in.readListSize() != 2) in.reject("is not a path and its columns");
    facts.path = in.readString();
    facts.schema = decodeSchema(in);
  }
  return source;
}

}  // namespace bora::sql
