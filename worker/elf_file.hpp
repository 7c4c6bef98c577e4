// Looks inside a shared object without loading it, which would run its code.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace bora::internal {

/// The most that is read of one section, the table of section names included.
inline constexpr std::size_t kMaxElfSectionBytes = std::size_t{16} << 20U;

/// The content of the section called `name`, if there is one. Throws `Error` unless the file is a
/// whole shared object for this kind of machine. Nothing that the file says is trusted.
std::optional<std::string> readElfSection(const std::filesystem::path& path, std::string_view name);

}  // namespace bora::internal
