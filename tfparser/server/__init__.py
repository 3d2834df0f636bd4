"""The HTTP server of `tfparser serve`."""
