"""Saving and opening a user's work."""
