"""Writes the AsyncAPI file. Each protocol is a server in it, each event a channel, and each acknowledgement a reply."""

from functools import cache
from typing import Any

import msgspec

from gameserver.adapters.protocol1.messages import GameUpdate, Player, Standing
from gameserver.adapters.streams import STREAM_READERS, Input
from gameserver.game.actions import ActionReader
from gameserver.transports.specifications.events import PROTOCOL_1, PROTOCOL_2, Protocol
from gameserver.transports.specifications.schemas import VERSION, Json, Schemas
from gameserver.transports.specifications.shapes import Connected, UdpTicket

_ABOUT = (
    "Socket.IO events on the default namespace. A channel's address is the event's name, its message is the event's "
    "one argument, and a reply is its acknowledgement. Null stands for no argument. Operations are the server's: it "
    "receives what a client emits. GET /api/games has the schemas of each game's options, loadout and actions."
)


@cache
def asyncapi_file() -> Json:
    file: Json = {
        "asyncapi": "3.0.0",
        "info": {"title": "Game server events", "version": VERSION, "description": _ABOUT},
        "defaultContentType": "application/json",
        "servers": {},
        "channels": {},
        "operations": {},
        "components": {"schemas": {}},
    }
    for protocol in PROTOCOL_1, PROTOCOL_2:
        _ProtocolWriter(file, protocol).write()
    return file


class _ProtocolWriter:
    def __init__(self, file: Json, protocol: Protocol) -> None:
        self._file = file
        self._protocol = protocol
        self._server = f"protocol{protocol.number}"
        self._schemas = Schemas(f"V{protocol.number}", open_types=(GameUpdate, Player, Standing, Input))

    def write(self) -> None:
        protocol, schemas = self._protocol, self._schemas
        self._file["servers"][self._server] = {
            "host": "{host}",
            "pathname": "/socket.io/",
            "protocol": "socket.io",
            "protocolVersion": "5",
            "description": protocol.about,
            "variables": {"host": {"default": "127.0.0.1:8080"}},
        }
        self._add_handshake()
        self._add_client_events()
        for name, event in protocol.server_events.items():
            self._add_operation("send", name, event.about, schemas.any_of(*event.data))
        self._file["components"]["schemas"] |= schemas.named

    def _add_handshake(self) -> None:
        about = "The `auth` object of Socket.IO's handshake. It is no event. A refusal arrives as `connect_error`."
        answer = self._schemas.any_of(Connected, self._protocol.connect_error)
        self._add_operation("receive", "connect", about, self._schemas.of(self._protocol.auth), answer)

    def _add_client_events(self) -> None:
        protocol = self._protocol
        for name, request in {**protocol.requests, **STREAM_READERS}.items():
            kind = request.kind if isinstance(request, ActionReader) else request
            answer = self._acknowledgement(protocol.answers.get(name, protocol.success))
            self._add_operation("receive", name, kind.__doc__ or name, self._argument(request), answer)
        about = "Asks for a ticket with which to play this realtime room by datagrams."
        self._add_operation("receive", "get_udp_ticket", about, {"type": "null"}, self._acknowledgement(UdpTicket))
        if protocol is PROTOCOL_1:
            self._add_operation("receive", "action", "A move of the room's game.", {}, self._acknowledgement(None))
            self._file["channels"][f"{self._server}_receive_action"] |= {
                "address": "{action}",
                "parameters": {"action": {"description": "One of the game's `actions` in GET /api/games."}},
            }

    def _argument(self, request: Any) -> Json:
        kind = request.kind if isinstance(request, ActionReader) else request
        fields = msgspec.structs.fields(kind)
        forms = [kind]
        if isinstance(request, ActionReader) and request.bare_field is not None:
            forms.append(fields[0].type)
        if not any(field.required for field in fields):
            forms.append(None)
        return self._schemas.any_of(*forms)

    def _acknowledgement(self, success: type | None) -> Json:
        return self._schemas.any_of(success, self._protocol.refusal)

    def _add_operation(self, action: str, event: str, about: str, payload: Json, answer: Json | None = None) -> None:
        name = f"{self._server}_{action}_{event}"
        operation = {"action": action, "summary": about, **self._add_channel(name, event, payload)}
        if answer is not None:
            # An acknowledgement is matched by its number, so it has no address.
            operation["reply"] = self._add_channel(f"{name}_reply", None, answer)
        self._file["operations"][name] = operation

    def _add_channel(self, name: str, address: str | None, payload: Json) -> Json:
        """Gives the references to it and to its one message."""
        self._file["channels"][name] = {
            "address": address,
            "servers": [{"$ref": f"#/servers/{self._server}"}],
            "messages": {name: {"name": address or name, "payload": payload}},
        }
        return {"channel": {"$ref": f"#/channels/{name}"}, "messages": [{"$ref": f"#/channels/{name}/messages/{name}"}]}
