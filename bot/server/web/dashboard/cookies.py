"""Encrypted cookies. Every server derives the same key, so none of them stores a session."""

import hmac
import json
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from flask import request
from werkzeug import Response


class SealedCookie:
    def __init__(self, name: str, secret: str, seconds: int, secure: bool) -> None:
        # The prefix stops a sibling domain from planting the cookie.
        self._name = f"__Host-{name}" if secure else name
        self._fernet = Fernet(urlsafe_b64encode(hmac.digest(secret.encode(), name.encode(), "sha256")))
        self._seconds, self._secure = seconds, secure

    def read(self) -> dict[str, str]:
        """Empty if the cookie is missing, altered or too old."""
        try:
            return dict(json.loads(self._fernet.decrypt(request.cookies[self._name], self._seconds)))
        except (KeyError, InvalidToken, ValueError):
            return {}

    def write(self, response: Response, **values: str) -> None:
        sealed = self._fernet.encrypt(json.dumps(values).encode()).decode()
        response.set_cookie(
            self._name, sealed, self._seconds, secure=self._secure, httponly=True, samesite="Lax"
        )

    def clear(self, response: Response) -> None:
        response.delete_cookie(self._name, secure=self._secure, httponly=True, samesite="Lax")
