"""What every kernel stands on: compiling, vector instructions, threads and arrays."""
