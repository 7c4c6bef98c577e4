bora_test(formats_test
  csv_test.cpp json_test.cpp property_test.cpp run_test.cpp support.cpp values_test.cpp SANITIZERS address)
