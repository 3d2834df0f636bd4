"""The commands. Each calls the library and prints the result; its docstring is its `--help`."""
