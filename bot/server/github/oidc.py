"""Verifying the identity tokens that GitHub gives to Actions jobs."""

from functools import cache
from typing import Any

import jwt
import requests

from bot.server.github.client import TIMEOUT_SECONDS, Unavailable

CLOCK_DRIFT_SECONDS = 30


def verified_claims(token: str, issuer: str, audience: str) -> dict[str, Any]:
    """Raises PyJWTError for a bad token, and Unavailable if the issuer's keys can't be had."""
    try:
        key = _keys(issuer).get_signing_key_from_jwt(token)
    except (jwt.PyJWKClientConnectionError, requests.RequestException, KeyError, ValueError) as error:
        raise Unavailable(f"The keys of {issuer} can't be read: {type(error).__name__}.") from error
    return jwt.decode(
        token,
        key.key,
        algorithms=["RS256"],
        issuer=issuer,
        audience=audience,
        leeway=CLOCK_DRIFT_SECONDS,
        options={"require": ["exp", "iss", "aud", "repository_id", "run_id"]},
    )


@cache
def _keys(issuer: str) -> jwt.PyJWKClient:
    discovery = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=TIMEOUT_SECONDS)
    discovery.raise_for_status()
    return jwt.PyJWKClient(discovery.json()["jwks_uri"], timeout=TIMEOUT_SECONDS)
