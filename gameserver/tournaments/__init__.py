"""The rules of tournaments: who meets whom, what a match counts for, and the standings. There is no I/O here."""
