"""Terms to vectors: the vocabulary, the counts of a corpus and the weights of terms."""
