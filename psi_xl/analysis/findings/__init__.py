"""From many results to a few causes: what happened, where, and since when."""
