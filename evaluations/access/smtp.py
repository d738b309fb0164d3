"""Django's SMTP backend, able to sign in with a name or password that is not ASCII."""

import os
import smtplib
from base64 import b64encode
from typing import Any

from django.core.mail.backends import smtp


class _Plain(smtplib.SMTP):
    def login(self, user: str, password: str, **options: Any) -> tuple[int, bytes]:
        """Sign in with the bytes that the operator set. RFC 4616 takes UTF-8, but smtplib sends only ASCII."""
        if (user + password).isascii():
            return super().login(user, password, **options)
        self.ehlo_or_helo_if_needed()
        offered = self.esmtp_features.get("auth", "").upper().split()
        name, secret = os.fsencode(user), os.fsencode(password)
        if "PLAIN" in offered:
            mechanism, replies = "PLAIN", [b"\0" + name + b"\0" + secret]
        elif "LOGIN" in offered:
            mechanism, replies = "LOGIN", [name, secret]
        else:
            raise smtplib.SMTPNotSupportedError("It has no way to sign in with a name or password that is not ASCII")
        code, words = self.docmd("AUTH", mechanism)
        while code == 334 and replies:
            code, words = self.docmd(b64encode(replies.pop(0)).decode())
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, words)
        return code, words


class _Secure(_Plain, smtplib.SMTP_SSL):
    pass


class EmailBackend(smtp.EmailBackend):
    @property
    def connection_class(self) -> type[smtplib.SMTP]:
        return _Secure if self.use_ssl else _Plain
