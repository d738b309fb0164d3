"""Keeping the reply to a POST, encrypted with what only its sender knows."""

import zlib
from base64 import urlsafe_b64encode
from datetime import timedelta

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from pydantic import BaseModel, ConfigDict

from evaluations.models import Receipt


class Reply(BaseModel):
    """All that it takes to answer a repeat."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    # A digest of the address and the body that it answered.
    asked: str
    status: int
    headers: dict[str, str]
    body: bytes
    # Each message for the next page, with its level.
    notices: list[tuple[int, str]]
    # What its reader was entitled to in the study.
    rights: set[str]
    # The session that the send began, and the CSRF cookie of the browser that it was meant for.
    session: str | None
    browser: str
    # The stamps of the stored values, as the send left them.
    stamps: dict[str, str]


def receipt_name(key: str) -> str:
    return salted_hmac("receipt name", key, algorithm="sha256").hexdigest()


def find_receipt(name: str) -> Receipt | None:
    return Receipt.objects.filter(key=name, expires_at__gt=timezone.now()).first()


def start_receipt(name: str, user_id: int | None, kept: timedelta) -> Receipt:
    now = timezone.now()
    receipt = Receipt(key=name, user_id=user_id, started_at=now, expires_at=now + kept)
    receipt.save()
    return receipt


def encrypt_reply(reply: Reply, password: str) -> bytes:
    return _cipher(password).encrypt(zlib.compress(reply.model_dump_json().encode()))


def decrypt_reply(stored: bytes, *passwords: str) -> Reply | None:
    """Decrypt a stored reply. Gives None if none of the passwords is the one."""
    try:
        packed = MultiFernet(map(_cipher, passwords)).decrypt(bytes(stored))
    except InvalidToken:
        return None
    return Reply.model_validate_json(zlib.decompress(packed))


def prune_receipts() -> None:
    old = Receipt.objects.filter(expires_at__lte=timezone.now())
    if old.exists():  # On SQLite even a delete of nothing would wait for the write lock.
        old.delete()


def _cipher(password: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("receipt cipher", password, algorithm="sha256").digest()))
