# The web UI, in headless Chromium. The server has tests of its own under the sanitizers.
if(BORA_SANITIZER)
  return()
endif()

bora_topology(market topologies/market.cpp)
set_target_properties(market PROPERTIES LIBRARY_OUTPUT_DIRECTORY topologies)

# Debian's own Python, because that is the one with Selenium.
foreach(suite IN ITEMS Cluster LocalRun)
  add_test(NAME Ui.${suite} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/ui_test.py -v ${suite})
  set_tests_properties(Ui.${suite} PROPERTIES TIMEOUT 900
    ENVIRONMENT "BORA_PROGRAM=$<TARGET_FILE:bora_cli>;MARKET=$<TARGET_FILE:market>")
endforeach()
