"""The soak test: long-lived topologies, short ones beside them, faults, and the verdicts on losses and leaks."""
