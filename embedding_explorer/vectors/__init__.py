"""Finished word vectors, and the questions that they answer."""
