"""Plots that paint themselves on any surface: the screen, SVG, PDF or PNG."""
