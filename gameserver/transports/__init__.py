"""Socket.IO and HTTP: decode, authenticate, hand over."""
