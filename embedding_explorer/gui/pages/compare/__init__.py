"""Comparing texts, periods and models."""
