"""The n-gram method joined with an SVM in a concept space."""
