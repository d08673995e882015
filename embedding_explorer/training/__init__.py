"""The algorithms that learn word vectors from a corpus."""
