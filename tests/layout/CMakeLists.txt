# That folders and public headers keep to the architecture. It reads only the sources.
if(BORA_SANITIZER)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

foreach(case IN ITEMS Folders PublicHeaders)
  add_test(NAME Layout.${case} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py ${case})
  set_tests_properties(Layout.${case} PROPERTIES TIMEOUT 600 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()
