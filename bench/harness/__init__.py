"""What all benchmarks share: starting and watching processes, and the table of results."""
