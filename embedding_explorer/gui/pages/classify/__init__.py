"""Classifying texts, and tagging words."""
