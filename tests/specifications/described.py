"""Holds real answers and events to the two files."""

import json
import re
from functools import cache

import msgspec
from jsonschema import Draft202012Validator

from gameserver.transports.specifications.asyncapi import asyncapi_file
from gameserver.transports.specifications.openapi import openapi_file

OPENAPI, ASYNCAPI = (json.loads(msgspec.json.encode(file)) for file in (openapi_file(), asyncapi_file()))
OPERATIONS = {
    (method.upper(), path): operation
    for path, methods in OPENAPI["paths"].items()
    for method, operation in methods.items()
}


@cache
def _closed_components(of_events):
    """The files let an answer gain keys later. Here a key that they do not describe is an error."""
    schemas = (ASYNCAPI if of_events else OPENAPI)["components"]["schemas"]
    return {"schemas": {name: {"additionalProperties": False} | schema for name, schema in schemas.items()}}


def validate(value, schema, *, of_events):
    validator = Draft202012Validator(schema | {"components": _closed_components(of_events)})
    errors = [cause for error in validator.iter_errors(value) for cause in error.context or [error]]
    assert not errors, [f"{error.json_path}: {error.message}" for error in errors]


def validate_message(channel, value):
    validate(value, ASYNCAPI["channels"][channel]["messages"][channel]["payload"], of_events=True)


def events_of(protocol, direction):
    """The direction is the server's: `send` or `receive`."""
    prefix = f"protocol{protocol}_{direction}_"
    return {name.removeprefix(prefix) for name in ASYNCAPI["operations"] if name.startswith(prefix)}


def route_of(method, url):
    for route in OPERATIONS:
        if route[0] == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", route[1]), url.partition("?")[0]):
            return route
    raise AssertionError(f"the file lacks {method} {url}")
