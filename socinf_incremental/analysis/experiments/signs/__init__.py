"""CASINO's experiment: predicting the sign and the presence of unseen edges."""
