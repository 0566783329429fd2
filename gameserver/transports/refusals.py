"""Every HTTP request ends in an answer or a JSON refusal, within its limits of size, time and rate."""

import logging
from collections import Counter
from collections.abc import Callable

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware
from sqlalchemy.exc import OperationalError

from gameserver.game.faults import Interrupted
from gameserver.game.refusals import Rejected
from gameserver.runtime.limits import Limits
from gameserver.runtime.running_time import running_timeout
from gameserver.storage.database import cause_of
from gameserver.transports.callers import address_of, credential_of
from gameserver.transports.pages import send_page, wants_page
from gameserver.transports.request import MAX_BODY_BYTES

BODY_SECONDS = 10

_STATUS = {
    "unauthorized": 401,
    "bad_jwt": 401,
    "bad_origin": 403,
    "no_guests": 403,
    "no_sign_up": 403,
    "jwt_off": 404,
    "banned": 403,
    "muted_by_operator": 403,
    "removed_by_operator": 403,
    "removed_from_tournament": 403,
    "operator_off": 404,
    "not_your_seat": 403,
    "replay_unavailable": 410,
    "not_found": 404,
    "unknown_account": 404,
    "not_owed": 404,
    "not_set_aside": 404,
    "bad_method": 405,
    "key_reused": 409,
    "backup_under_way": 409,
    "too_many_backups": 409,
    "version_conflict": 409,
    "too_large": 413,
    "rate_limited": 429,
    "too_many_sockets": 429,
    "too_many_polls": 429,
    "too_many_reports": 429,
    "server_error": 500,
    "unavailable": 503,
    "interrupted": 503,
}

log = logging.getLogger(__name__)


def status_of(code: str) -> int:
    return _STATUS.get(code, 400)


def as_refusal(error: BaseException) -> Rejected:
    if isinstance(error, Rejected):
        return error
    if isinstance(error, OperationalError):
        log.warning("The database failed: %s", cause_of(error))
        return Rejected("unavailable")
    log.error("A request failed", exc_info=error)
    return Rejected("server_error")


def refusing(word: Callable[[web.Request, Rejected], bytes], limits: Limits) -> Middleware:
    # By address, the bytes of the bodies that are still on their way.
    arriving: Counter[str] = Counter()

    async def read_slowly(request: web.Request, address: str) -> None:
        size = min(request.content_length or MAX_BODY_BYTES, MAX_BODY_BYTES)
        if arriving[address] + size > limits.slow_bytes_per_address:
            raise Rejected("rate_limited")
        arriving[address] += size
        try:
            async with running_timeout(BODY_SECONDS):
                await _read_body(request)
        except TimeoutError:
            raise Rejected("bad_request", cause=f"the body took over {BODY_SECONDS} s to arrive") from None
        finally:
            arriving[address] -= size
            if not arriving[address]:
                del arriving[address]

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        headers = {}
        try:
            address = address_of(request)
            limits.requests.spend(credential_of(request), address)
            if request.body_exists:
                await (_read_body(request) if request.content.is_eof() else read_slowly(request, address))
            return await handler(request)
        except web.HTTPNotFound:
            refusal = Rejected("not_found")
        except web.HTTPMethodNotAllowed as error:
            headers["Allow"] = error.headers["Allow"]
            refusal = Rejected("bad_method", methods=headers["Allow"])
        except web.HTTPException:
            raise
        except ConnectionError:
            refusal = Rejected("bad_request", cause="the connection was lost")
        except (Exception, Interrupted, SystemExit) as error:
            refusal = as_refusal(error)
        if refusal.code == "not_found" and wants_page(request):
            return send_page(request, status=404)
        if status_of(refusal.code) == 401:
            headers["WWW-Authenticate"] = "Bearer"
        body, status = word(request, refusal), status_of(refusal.code)
        return web.Response(body=body, status=status, headers=headers, content_type="application/json", charset="utf-8")

    return middleware


async def _read_body(request: web.Request) -> None:
    """The request keeps what was read, so no handler waits for a slow client or meets these errors."""
    try:
        body = await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise Rejected("too_large", limit=MAX_BODY_BYTES) from None
    except (web.RequestPayloadError, HttpProcessingError):
        raise Rejected("bad_request", cause="the body does not match its length") from None
    # An application that has mounted ours reads up to a limit of its own.
    if len(body) > MAX_BODY_BYTES:
        raise Rejected("too_large", limit=MAX_BODY_BYTES)
