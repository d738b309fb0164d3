"""A small OpenID Connect provider on loopback. It signs in whoever `claims` describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "blindreview", "client-secret"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.claims, self.codes, self.tokens = {}, {}, {}
        # Laid over the id token's own claims, to spoil it.
        self.spoil = {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if address.path == "/.well-known/openid-configuration":
            ends = {f"{name}_endpoint": f"{provider.url}/{name}" for name in ("authorization", "token", "userinfo")}
            self.reply(200, {"issuer": provider.url, "jwks_uri": f"{provider.url}/keys", **ends})
        elif address.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            self.reply(200, {"keys": [key | {"kid": "1", "alg": "RS256"}]})
        elif address.path == "/authorization":
            code = secrets.token_hex()
            provider.codes[code] = query
            outcome = {"code": code} if provider.claims else {"error": "access_denied"}
            self.reply(302, {}, Location=f"{query['redirect_uri']}?{urlencode(outcome | {'state': query['state']})}")
        elif claims := provider.tokens.get(self.headers.get("Authorization")):
            self.reply(200, claims)
        else:
            self.reply(404, {})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        sent = form["client_id"], form["client_secret"], form["redirect_uri"], proof
        if sent != (CLIENT, SECRET, asked.get("redirect_uri"), asked.get("code_challenge")):
            self.reply(400, {"error": "invalid_grant"})
            return
        token, now = secrets.token_hex(), int(time.time())
        provider.tokens[f"Bearer {token}"] = provider.claims
        claims = {"iss": provider.url, "aud": CLIENT, "iat": now, "exp": now + 60, **provider.claims, **provider.spoil}
        id_token = jwt.encode(claims, provider.key, "RS256", {"kid": "1"})
        self.reply(200, {"access_token": token, "token_type": "Bearer", "id_token": id_token})

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_provider():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
