"""The `socinf` command. Modules here import heavy libraries only inside the functions that need them."""
