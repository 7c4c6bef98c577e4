add_custom_target(bora_examples)

foreach(name IN ITEMS
    exclamation flight_delays fraud_detection overload running_count sampled_word_count score_events sessions slow_copy
    socket_word_count stock_analysis trending tweet_volume windowed_word_count word_count)
  bora_topology(${name} ${name}.cpp)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${BORA_BUILD_LIBDIR}/${BORA_EXAMPLES_IN_LIBDIR})
  add_dependencies(bora_examples ${name})
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${BORA_EXAMPLES_IN_LIBDIR})
endforeach()

target_link_libraries(score_events PRIVATE ${CMAKE_DL_LIBS})
foreach(file IN ITEMS model.json payments.csv score.py)
  configure_file(scoring/${file} ${BORA_BUILD_LIBDIR}/${BORA_EXAMPLES_IN_LIBDIR}/scoring/${file} COPYONLY)
  install(FILES scoring/${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${BORA_EXAMPLES_IN_LIBDIR}/scoring)
  install(FILES scoring/${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/bora/examples/scoring)
endforeach()

install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_DATADIR}/bora/examples
  FILES_MATCHING PATTERN *.cpp PATTERN *.hpp PATTERN *.yaml PATTERN sales.* PATTERN split_words.py)
