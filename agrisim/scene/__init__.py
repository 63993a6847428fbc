"""The field as NumPy data: plants, leaves, soil clutter, views and spectra."""
