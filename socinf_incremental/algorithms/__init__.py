"""One paper a file, and the solvers that they rest on."""
