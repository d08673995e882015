"""What every other package needs: errors, progress, limits, files and threads."""
