bora_test(acker_test ledger_test.cpp SANITIZERS address)
