"""`gameserver types`: TypeScript types from a game's annotations."""
