# The examples of event time and of sampling, through `bora run`. Their parts have tests of their own under the sanitizers.
if(BORA_SANITIZER)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

function(example_tests script)
  foreach(example IN LISTS ARGN)
    add_test(NAME Examples.${example} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${example})
    set_tests_properties(Examples.${example} PROPERTIES TIMEOUT 300
      ENVIRONMENT "BORA_PROGRAM=$<TARGET_FILE:bora_cli>;PYTHONPATH=${PROJECT_SOURCE_DIR}/bench")
  endforeach()
endfunction()

example_tests(examples_test.py FlightDelays FraudDetection Sessions SocketWordCount Trending WindowedWordCount)
example_tests(sampling_test.py Overload StockAnalysis TweetVolume)
