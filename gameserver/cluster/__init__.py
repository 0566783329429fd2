"""Makes a server one node of many, on PostgreSQL and NATS."""
