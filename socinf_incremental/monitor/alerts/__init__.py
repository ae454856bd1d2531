"""A file for each family of alerts, and what they share: ranks as ranges, and the memory of what was told."""
