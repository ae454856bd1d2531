"""Studies of a whole input: links, comparisons and the papers' tests. Results are polars frames."""
