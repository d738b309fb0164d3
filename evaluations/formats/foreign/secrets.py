"""Finds keys and passwords among a tool's settings, so that they neither make a tool nor are stored."""

import re
from typing import Any

HIDDEN = "[hidden]"
KEYS = r"\bsk-[\w*-]{8,}|\bBearer\s+\S{8,}|\b(?:hf_|gsk_|ghp_|AIza|AKIA)[\w-]{12,}|\beyJ[\w-]{8,}\.[\w.-]{8,}"

_SECRET_NAME = re.compile(
    r"apikey|secret|passw|passphrase|credential|authoriz|cookie|signature|private_?key|access_key|api_key|^x_amz_"
    r"|(^|_)(auth|bearer|jwt|pwd|sig|key|token|authtoken|accesstoken)$"
)
# These end as a secret's name does, and are settings of a tokeniser or of a reply's parsing.
_NO_SECRET = re.compile(r"(^|_)(bos|eos|eot|pad|stop|start|end|max|new|prefix|input|output|answer)_(token|key)$")
_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@")
_PARAMETER = re.compile(r"(?<=[?&])([\w.-]{1,80})=[^&#\s]*&?")
# A header of a request that is written out, or a member of JSON that is.
_FIELD = re.compile(r'^([\w-]{1,80}): .*$|"([\w-]{1,80})":\s*"[^"]*"', re.MULTILINE)


def is_secret(name: str) -> bool:
    words = snake_case(name)
    return bool(_SECRET_NAME.search(words)) and not _NO_SECRET.search(words)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|[\W_]+", "_", name).lower()


def without_secrets(value: Any) -> Any:
    """Settings without those that are named as secrets, and without the secrets inside addresses and texts."""
    if isinstance(value, dict):
        return {name: without_secrets(each) for name, each in value.items() if not is_secret(name)}
    if isinstance(value, list | tuple):
        return [without_secrets(each) for each in value]
    if not isinstance(value, str):
        return value
    text = _FIELD.sub(lambda found: HIDDEN if is_secret(found[1] or found[2]) else found[0], _LOGIN.sub("", value))
    # Azure calls its key `code`.
    text = _PARAMETER.sub(lambda found: "" if is_secret(found[1]) or found[1] == "code" else found[0], text)
    return re.sub(KEYS, HIDDEN, text.rstrip("?&") if re.match(r"\w+://", text) else text)
