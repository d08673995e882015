"""The text behind a word."""
