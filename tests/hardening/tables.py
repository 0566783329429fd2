"""The server's own lists of games and routes, so that a new one is tested without being named here."""

import inspect
from functools import partial

import msgspec

from gameserver.runtime.plugins import discover
from gameserver.runtime.settings import Settings
from gameserver.transports.service import Service
from gameserver.transports.specifications import routes as specified

_CATALOGUE = discover([], "en")
PLUGINS = _CATALOGUE.plugins


def _forms(handler):
    """The structs that a handler names, behind any wrappers."""
    if isinstance(handler, partial):
        return [form for part in (handler.func, *handler.args) for form in _forms(part)]
    if not inspect.isfunction(function := getattr(handler, "__func__", handler)):
        return []
    named = [function.__globals__.get(name) for name in function.__code__.co_names]
    own = [kind for kind in named if isinstance(kind, msgspec.StructMeta) and kind.__module__ == function.__module__]
    return own + [form for cell in function.__closure__ or () for form in _forms(cell.cell_contents)]


CORE_FORMS = {
    tuple(route.request.split()): [route.body or route.query]
    for tag, routes in specified.ROUTES.items()
    for route in routes
    if tag != "play" and (route.body or route.query)
}
"""As the OpenAPI file has them. The routes of play need a room, and have a fuzz test of their own."""

ROUTES = {
    (request := (route.method, route.resource.canonical)): CORE_FORMS.get(request) or _forms(route.handler)
    for route in Service(Settings(database="sqlite://"), _CATALOGUE).application().router.routes()
    if route.method != "HEAD"
}
"""By method and path, the types that the route reads its query or body into."""
