"""Cells, styles, charts, calculating and saving. It knows nothing of PSI."""
