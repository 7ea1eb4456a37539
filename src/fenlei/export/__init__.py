"""A fit as one frozen, checksummed, quantised file without the training texts. docs/export.md gives the layout."""
