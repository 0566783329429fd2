"""Writes the OpenAPI file."""

import re
from functools import cache

import msgspec

from gameserver.adapters.protocol1.messages import Refusal
from gameserver.transports.api_bodies import Readiness
from gameserver.transports.play import is_play_path
from gameserver.transports.specifications.routes import ROUTES, Route
from gameserver.transports.specifications.schemas import VERSION, Json, Schemas, fields_of
from gameserver.transports.specifications.shapes import RefusalWithFields

_ABOUT = (
    "The core's routes. A game may add its own. GET /api/games has the schemas of each game's options, loadout and "
    "actions, and GET /api/asyncapi.json describes the Socket.IO events."
)
_TOKENS = {
    "player": {"type": "http", "scheme": "bearer", "description": "From POST /api/guests or POST /api/login."},
    "operator": {"type": "http", "scheme": "bearer", "description": "The server's `--operator-token`."},
}


@cache
def openapi_file() -> Json:
    schemas = Schemas()
    paths: dict[str, Json] = {}
    for tag, routes in ROUTES.items():
        for route in routes:
            method, path = route.request.split()
            paths.setdefault(path, {})[method.lower()] = _operation(schemas, tag, path, route)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Game server routes", "version": VERSION, "description": _ABOUT},
        "servers": [{"url": "/"}],
        "tags": [{"name": tag} for tag in ROUTES],
        "paths": paths,
        "components": {"schemas": schemas.named, "securitySchemes": _TOKENS},
    }


def _operation(schemas: Schemas, tag: str, path: str, route: Route) -> Json:
    operation: Json = {
        "operationId": route.name,
        "tags": [tag],
        "summary": route.about,
        "security": [{} if caller == "anybody" else {caller: []} for caller in route.callers],
        "parameters": _path_parameters(path) + _query_parameters(route.query),
        "responses": _responses(schemas, path, route),
    }
    if route.body is not None:
        is_required = any(field.required for field in msgspec.structs.fields(route.body))
        operation["requestBody"] = {"required": is_required, "content": _content(schemas, route.body)}
    return operation


def _path_parameters(path: str) -> list[Json]:
    names = re.findall(r"{(\w+)}", path)
    return [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in names]


def _query_parameters(query: type[msgspec.Struct] | None) -> list[Json]:
    if query is None:
        return []
    schema = fields_of(query)
    return [
        # A query cannot say null. It leaves the parameter out instead.
        {"name": name, "in": "query", "required": name in schema["required"], "schema": _without_null(field)}
        for name, field in schema["properties"].items()
    ]


def _without_null(schema: Json) -> Json:
    [only] = [choice for choice in schema.get("anyOf", [schema]) if choice != {"type": "null"}]
    return dict(only)


def _responses(schemas: Schemas, path: str, route: Route) -> Json:
    responses = {"200": {"description": "Done.", "content": _content(schemas, route.answer)}}
    if route.answer is Readiness:
        responses["503"] = {"description": "The server cannot play.", "content": _content(schemas, Readiness)}
    refusal = RefusalWithFields if is_play_path(path) else Refusal
    responses["default"] = {"description": "A refusal.", "content": _content(schemas, refusal)}
    if path == "/socket.io/":
        responses["400"] = {"description": "Engine.IO's own refusal.", "content": _content(schemas, "*/*")}
    return responses


def _content(schemas: Schemas, kind: object) -> Json:
    if isinstance(kind, str):
        return {kind: {"schema": {"type": "string"}}}
    return {"application/json": {"schema": schemas.of(kind)}}
