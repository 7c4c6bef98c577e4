find_package(Boost 1.74 REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)

find_file(BORA_DYGRAPH_JS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED DOC "From libjs-dygraphs")
find_file(BORA_DYGRAPH_CSS dygraph.css PATHS /usr/share/javascript/dygraphs REQUIRED DOC "From libjs-dygraphs")
find_file(BORA_DAGRE_JS dagre.min.js PATHS /usr/share/nodejs/dagre/dist REQUIRED DOC "From node-dagre-layout")

file(GLOB files CONFIGURE_DEPENDS ui/*.css ui/*.html ui/*.js ui/*.svg)
list(TRANSFORM files REPLACE "^.*/" "/" OUTPUT_VARIABLE paths)
list(APPEND files ${BORA_DYGRAPH_JS} ${BORA_DYGRAPH_CSS} ${BORA_DAGRE_JS})
list(APPEND paths /vendor/dygraph.min.js /vendor/dygraph.css /vendor/dagre.min.js)
add_custom_command(OUTPUT assets.cpp DEPENDS embed.cmake ${files} VERBATIM COMMENT "Embedding the web UI's files"
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=assets.cpp "-DPATHS=${paths}" "-DFILES=${files}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

bora_cluster_module(web
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp doorkeeper.cpp server.cpp tls.cpp tokens.cpp wire.cpp
  USES transport
  LINKS Boost::headers fmt::fmt OpenSSL::SSL Threads::Threads)

# The program carries copies of these libraries, so their notices go with it. dagre's bundle has the last two in it.
foreach(package libjs-dygraphs node-dagre-layout node-graphlibrary node-lodash)
  install(FILES /usr/share/doc/${package}/copyright OPTIONAL
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bora/licenses RENAME ${package}.txt)
endforeach()

# Beast asserts what a client decides, such as that an empty chunked body comes in one piece. It reads those rightly.
target_compile_definitions(bora_web PRIVATE BOOST_DISABLE_ASSERTS)
