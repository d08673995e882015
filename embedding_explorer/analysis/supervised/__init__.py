"""Learning from labels: classifying texts and tagging words, with honest scores."""
