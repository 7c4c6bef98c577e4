# RocksDB is not built with the thread sanitizer, which would take its own locking for races.
bora_test(state_test
  cell_buckets_test.cpp job.cpp model_test.cpp prefetch_test.cpp refusal_test.cpp saving_test.cpp tables_test.cpp
  SANITIZERS address)
