"""Edge weights, kept current from the window's changes."""
