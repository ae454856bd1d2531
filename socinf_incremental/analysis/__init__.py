"""What is computed on request: explanations, baselines and the papers' experiments."""
