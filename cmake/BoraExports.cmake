# What libbora exports. The same objects are linked twice, with one soname:
#
#   bora          in whole/. It exports all of Bora's own names. Targets of this tree link it, so tests see internals.
#   bora_shipped  in lib/. It exports the public API and what the program needs. It is `bora::bora`, is installed,
#                 and is what bin/bora loads, also in the build tree.
#
# version_script.cmake derives both lists from the object files, so nobody keeps one.

# It needs symbols to be visible, and code to be compiled, whatever a project that fetches Bora sets for itself.
if(CMAKE_CXX_VISIBILITY_PRESET)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_${build_type} OFF)

# The soname carries the ABI number that topologies are stamped with.
set(abi_header ${PROJECT_SOURCE_DIR}/topology-api/include/bora/entry_point.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${abi_header})
file(STRINGS ${abi_header} abi_line REGEX "kAbiVersion = ")
string(REGEX REPLACE ".*= ([0-9]+).*" "\\1" BORA_ABI_VERSION "${abi_line}")

set(BORA_WHOLE_LIBDIR ${PROJECT_BINARY_DIR}/whole)
add_library(bora_shipped SHARED)
add_library(bora::bora ALIAS bora_shipped)
target_compile_features(bora_shipped INTERFACE cxx_std_20)
target_include_directories(bora_shipped INTERFACE
  "$<BUILD_INTERFACE:$<TARGET_PROPERTY:bora,INTERFACE_INCLUDE_DIRECTORIES>>")
target_link_options(bora_shipped PRIVATE $<TARGET_PROPERTY:bora,LINK_OPTIONS>)
set_target_properties(bora bora_shipped PROPERTIES
  OUTPUT_NAME bora SOVERSION ${BORA_ABI_VERSION} VERSION ${BORA_ABI_VERSION}.${PROJECT_VERSION})
set_target_properties(bora PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${BORA_WHOLE_LIBDIR})
set_target_properties(bora_shipped PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${BORA_BUILD_LIBDIR} EXPORT_NAME bora)

# bora_limit_exports(LIBRARY [target...]): of its internals it exports what the targets use, or all if there are none.
function(bora_limit_exports library)
  get_property(modules GLOBAL PROPERTY BORA_MODULES)
  list(TRANSFORM modules REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE users)
  set(writer ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/version_script.cmake)
  set(script ${PROJECT_BINARY_DIR}/${library}.map)
  file(GENERATE OUTPUT ${script}.cmake CONTENT "
    set(NM \"${CMAKE_NM}\")
    set(OBJECTS \"${objects}\")
    set(USERS \"${users}\")
    set(INCLUDE_FOLDERS \"$<TARGET_PROPERTY:bora,INTERFACE_INCLUDE_DIRECTORIES>\")
    set(PUBLIC_NODE BORA_${BORA_ABI_VERSION})
    set(PRIVATE_NODE BORA_PRIVATE_${PROJECT_VERSION})
    set(OUTPUT \"${script}\")
    include(\"${writer}\")\n")
  add_custom_command(TARGET ${library} PRE_LINK COMMAND ${CMAKE_COMMAND} -P ${script}.cmake VERBATIM)
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${writer} ${script}.cmake ${users})
  # Not LINK_OPTIONS, which the two libraries share.
  set_property(TARGET ${library} APPEND_STRING PROPERTY LINK_FLAGS " \"-Wl,--version-script=${script}\"")
  if(ARGN)
    add_dependencies(${library} ${ARGN})
  endif()
endfunction()

# Call this once the program's folders have been added.
function(bora_link_libraries)
  get_property(modules GLOBAL PROPERTY BORA_MODULES)
  get_property(program GLOBAL PROPERTY BORA_PROGRAM_PARTS)
  target_link_libraries(bora_shipped PRIVATE ${modules})
  add_dependencies(bora_cli bora_shipped)
  set_target_properties(bora_cli PROPERTIES BUILD_RPATH $ORIGIN/${BORA_LIBDIR_FROM_BINDIR})
  # UndefinedBehaviorSanitizer compares types by address, and would take a hidden copy for another type.
  if(NOT BORA_SANITIZER)
    bora_limit_exports(bora)
    bora_limit_exports(bora_shipped ${program})
  endif()
endfunction()
