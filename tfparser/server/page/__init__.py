"""The web page of `tfparser serve`. Its state is in the browser, so every endpoint is stateless."""
