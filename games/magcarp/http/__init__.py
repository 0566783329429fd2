"""The HTTP side: the endpoint that bots play on, and the hub around it."""
