#include "worker/elf_file.hpp"

#include <link.h>

#include <cerrno>
#include <fstream>
#include <vector>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "os/files.hpp"

/// This library's own ELF header, which the linker names.
extern "C" __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;  // NOLINT: not our name

namespace bora::internal {
namespace {

using FileHeader = ElfW(Ehdr);
using SegmentHeader = ElfW(Phdr);
using SectionHeader = ElfW(Shdr);

/// Reads ranges of a file, and refuses those that are not within it.
class BoundedFile {
 public:
  explicit BoundedFile(const std::filesystem::path& path) : name_(quotedPath(path)) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error) cannotRead(error);
    if (is_directory(status)) reject("is a directory, not a shared object");
    if (!is_regular_file(status)) reject("is not a regular file");  // opening a pipe would block
    size_ = std::filesystem::file_size(path, error);
    if (error) cannotRead(error);
    stream_.open(path, std::ios::binary);
    if (!stream_) cannotRead({errno, std::generic_category()});
  }

  [[noreturn]] void reject(std::string_view reason) const { throw Error{fmt::format("{} {}", name_, reason)}; }
  [[noreturn]] void rejectAsDamaged() const { reject("is truncated or damaged"); }

  void expectRange(std::uint64_t offset, std::uint64_t bytes) const {
    if (offset > size_ || bytes > size_ - offset) rejectAsDamaged();
  }

  template <class Container>
  Container read(std::uint64_t offset, std::uint64_t count) {
    constexpr std::size_t kItemBytes = sizeof(typename Container::value_type);
    if (count > kMaxElfSectionBytes / kItemBytes) rejectAsDamaged();
    expectRange(offset, count * kItemBytes);
    Container items(count, typename Container::value_type{});
    stream_.seekg(static_cast<std::streamoff>(offset));
    stream_.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(count * kItemBytes));
    if (!stream_) rejectAsDamaged();
    return items;
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  [[noreturn]] void cannotRead(std::error_code error) const {
    throw Error{fmt::format("cannot read {}: {}", name_, error.message())};
  }

  std::string name_;
  std::uint64_t size_ = 0;
  std::ifstream stream_;
};

FileHeader readHeader(BoundedFile& file) {
  constexpr std::string_view kNotShared = "is not a shared object; compile a topology with -shared -fPIC";
  if (file.size() < SELFMAG || file.read<std::string>(0, SELFMAG) != ELFMAG) file.reject(kNotShared);
  const FileHeader header = file.read<std::vector<FileHeader>>(0, 1).front();
  const FileHeader& own = __ehdr_start;
  if (header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS] || header.e_ident[EI_DATA] != own.e_ident[EI_DATA] ||
      header.e_machine != own.e_machine) {
    file.reject("was compiled for another kind of processor");
  }
  if (header.e_type != ET_DYN) file.reject(kNotShared);
  if (header.e_phentsize != sizeof(SegmentHeader)) file.rejectAsDamaged();
  return header;
}

}  // namespace

std::optional<std::string> readElfSection(const std::filesystem::path& path, std::string_view name) {
  BoundedFile file{path};
  const FileHeader header = readHeader(file);

  // The dynamic loader would map a segment that lies past the end, and die of SIGBUS.
  for (const SegmentHeader& segment : file.read<std::vector<SegmentHeader>>(header.e_phoff, header.e_phnum)) {
    if (segment.p_type == PT_LOAD) file.expectRange(segment.p_offset, segment.p_filesz);
  }

  if (header.e_shnum == 0) return std::nullopt;
  if (header.e_shentsize != sizeof(SectionHeader) || header.e_shstrndx >= header.e_shnum) file.rejectAsDamaged();
  const auto sections = file.read<std::vector<SectionHeader>>(header.e_shoff, header.e_shnum);
  const auto contentOf = [&](const SectionHeader& section) {
    return file.read<std::string>(section.sh_offset, section.sh_size);
  };
  const std::string names = contentOf(sections[header.e_shstrndx]);
  for (const SectionHeader& section : sections) {
    if (section.sh_name >= names.size()) file.rejectAsDamaged();
    if (name == &names[section.sh_name]) return contentOf(section);
  }
  return std::nullopt;
}

}  // namespace bora::internal
