"""The operator's receiver of webhooks: its settings, and one signed request to it, as Standard Webhooks has it."""

import base64
import hmac
import time

import aiohttp
from yarl import URL

from gameserver.runtime.settings import Settings, StartError

ANSWER_SECONDS = 15
_SECRET_PREFIX = "whsec_"
_KEY_SIZES = range(24, 65)  # Bytes.


class WebhookEndpoint:
    """The URL may hold a password or a token, so no message here has any part of it."""

    def __init__(self, url: str, secret: str) -> None:
        self._url = _read_url(url)
        self._key = _read_secret(secret)

    @classmethod
    def of(cls, settings: Settings) -> "WebhookEndpoint | None":
        """None if webhooks are off. Raises `StartError`."""
        url, secret = settings.webhook_url, settings.webhook_secret
        if url and secret:
            return cls(url, secret)
        if url:
            raise StartError("--webhook-url needs --webhook-secret, with which the webhooks are signed")
        if secret:
            raise StartError("--webhook-secret needs --webhook-url, to which the webhooks are sent")
        return None

    async def send(self, client: aiohttp.ClientSession, webhook_id: str, body: bytes) -> str | None:
        """Why it was not delivered, or None if it was. The answer's body is never read."""
        timestamp = str(int(time.time()))
        signature = hmac.digest(self._key, f"{webhook_id}.{timestamp}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "webhook-id": webhook_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        limit = aiohttp.ClientTimeout(total=ANSWER_SECONDS)
        try:
            async with client.post(
                self._url, data=body, headers=headers, timeout=limit, allow_redirects=False
            ) as reply:
                return None if 200 <= reply.status < 300 else f"it answered {reply.status}"
        except TimeoutError:
            return f"it gave no answer within {ANSWER_SECONDS} s"
        except aiohttp.ClientConnectorCertificateError:
            return "its TLS certificate is not trusted, has expired or is for another host"
        except aiohttp.ClientSSLError:
            return "the TLS handshake failed"
        except aiohttp.ClientConnectorDNSError:
            return "its host name was not found"
        except aiohttp.ClientConnectorError:
            return "it took no connection"
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return f"the request failed with {type(error).__name__}"


def _read_url(typed: str) -> URL:
    wrong = StartError(
        "--webhook-url must be an http:// or https:// URL with a host, such as https://example.com/hooks"
    )
    try:
        url = URL(typed.strip())
        is_usable = url.scheme in ("http", "https") and url.host and url.port and " " not in url.host
    except ValueError:
        raise wrong from None
    if not is_usable:
        raise wrong
    return url


def _read_secret(typed: str) -> bytes:
    wrong = StartError(
        f"--webhook-secret must be {_SECRET_PREFIX} and then {_KEY_SIZES[0]} to {_KEY_SIZES[-1]} bytes in base64. "
        f'Make one with: echo "{_SECRET_PREFIX}$(openssl rand -base64 32)"'
    )
    secret = typed.strip()
    encoded = secret.removeprefix(_SECRET_PREFIX).rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise wrong from None
    if not secret.startswith(_SECRET_PREFIX) or len(key) not in _KEY_SIZES:
        raise wrong
    return key
