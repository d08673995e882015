"""Searching passages, and mapping them."""
