"""Maps, scores and other things computed from finished vectors."""
