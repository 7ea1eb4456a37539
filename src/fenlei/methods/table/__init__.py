"""A table from terms to rows of label weights, and the one scorer for every method that can give such a table."""
