"""A real cluster on this machine, and the faults that it must survive. The chaos tests and benchmarks share it."""
