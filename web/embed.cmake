# cmake -DOUTPUT=FILE -DPATHS=URL_PATH;... -DFILES=FILE;... -P embed.cmake: writes the source of `uiAssets()`.

set(type.css "text/css; charset=utf-8")
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

set(entries "")
foreach(path file IN ZIP_LISTS PATHS FILES)
  cmake_path(GET path EXTENSION LAST_ONLY extension)
  file(SIZE ${file} size)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "      {\"${path}\", \"${type${extension}}\", {\"${escaped}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "// Written by web/embed.cmake.
#include \"web/assets.hpp\"

std::span<const bora::internal::Asset> bora::internal::uiAssets() {
  static constexpr Asset kAssets[]{
${entries}  };
  return kAssets;
}
")
