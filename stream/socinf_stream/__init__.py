"""The service and the `socinf` command."""
