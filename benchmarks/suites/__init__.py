"""One module for each set of figures."""
