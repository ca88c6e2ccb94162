"""Counting periods into the stored history, and updating it."""
