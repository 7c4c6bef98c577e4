# Optimised unless told otherwise; or instrumented, with flags that compile fast.

if(BORA_SANITIZER STREQUAL "address")
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(BORA_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
elseif(BORA_SANITIZER)
  message(FATAL_ERROR "BORA_SANITIZER takes address or thread, not '${BORA_SANITIZER}'")
endif()

if(BORA_SANITIZER)
  add_compile_options(${sanitize} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitize})
elseif(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()
