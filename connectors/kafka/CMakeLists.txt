find_package(PkgConfig REQUIRED)
pkg_check_modules(RdKafka REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.0)

bora_module(kafka
  SOURCES
    client.cpp kafka_sink.cpp kafka_spout.cpp offsets.cpp producer.cpp reading_task.cpp record_encoder.cpp scout.cpp
    value_parsers.cpp
  USES connectors
  LINKS fmt::fmt PkgConfig::RdKafka Threads::Threads)
