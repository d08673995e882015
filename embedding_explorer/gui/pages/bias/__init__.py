"""Measuring bias, and taking it out."""
