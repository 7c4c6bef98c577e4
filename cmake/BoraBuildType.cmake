# Optimised unless told otherwise; or instrumented, with flags that compile fast.

if(BORA_SANITIZER STREQUAL "address")
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Instrumentation misleads GCC's analysis of the standard library's own code.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
elseif(BORA_SANITIZER STREQUAL "fuzz")
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "BORA_SANITIZER=fuzz needs Clang, which libFuzzer comes with; see ./dev fuzz")
  endif()
  set(sanitize -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Clang warns of the insides of GCC 12's std::stable_sort, and of the length of the embedded scripts.
  add_compile_options(-Wno-deprecated-declarations -Wno-overlength-strings)
elseif(BORA_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
elseif(BORA_SANITIZER)
  message(FATAL_ERROR "BORA_SANITIZER takes address, thread or fuzz, not '${BORA_SANITIZER}'")
endif()

if(BORA_SANITIZER)
  add_compile_options(${sanitize} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitize})
elseif(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()
