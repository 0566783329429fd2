"""Protocol 2: one document for each room, moves that answer a prompt, and many rooms on one connection."""
