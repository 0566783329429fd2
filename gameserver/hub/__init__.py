"""All the rooms and queues of one server as one state machine, behind `Hub`. Pure: no I/O, clock or wire format."""
