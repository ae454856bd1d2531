"""Each module measures one thing beside its peer. `python -m benchmarks` runs them all."""
