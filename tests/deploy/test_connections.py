"""Signing in to a mail server and checking Redis's certificate, against servers on loopback."""

import shlex
import subprocess
import sys
import threading
from base64 import b64decode
from socketserver import StreamRequestHandler, TCPServer

import pytest

from evaluations.access import mail
from reviewapp import settings as site_settings
from tests.services.processes import Process, find_program, free_port
from tests.services.sites import Site

PASSWORD = "pässwörd-密码"


class MailHandler(StreamRequestHandler):
    timeout = 30

    def ask(self, words):
        self.wfile.write(f"{words}\r\n".encode())
        return self.rfile.readline().decode().strip()

    def handle(self):
        reply = "220 ready"
        while (line := self.ask(reply)) and line.upper() != "QUIT":
            reply = "250 ok"
            if line.upper().startswith("EHLO"):
                reply = f"250-hello\r\n250 AUTH {self.server.mechanism}"
            elif line.startswith("AUTH"):
                given = b"\0".join(b64decode(self.ask("334 ")) for _ in range(2 if "LOGIN" in line else 1))
                reply = "235 ok" if given.lstrip(b"\0") == f"site\0{PASSWORD}".encode() else "535 no"
            elif "nobody@" in line:
                reply = "550 5.1.1 No such user"
            elif line.upper() == "DATA":
                self.wfile.write(b"354 go on\r\n")
                self.server.messages.append(b"".join(iter(self.rfile.readline, b".\r\n")))
        self.wfile.write(b"221 bye\r\n")


@pytest.fixture
def mail_server(settings):
    with TCPServer(("127.0.0.1", 0), MailHandler) as server:
        server.mechanism, server.messages = "PLAIN", []
        settings.EMAIL_BACKEND, settings.EMAIL_USE_TLS = site_settings.EMAIL_BACKEND, False
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "site", PASSWORD
        settings.DEFAULT_FROM_EMAIL = "site@example.org"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("mechanism", ["PLAIN", "LOGIN"])
def test_a_mail_password_need_not_be_ascii(mail_server, mechanism):
    mail_server.mechanism = mechanism
    mail.send("zoe@example.org", "reset", name="Zoe", link="the-link")
    assert b"the-link" in mail_server.messages[0]


@pytest.mark.parametrize(
    ("mechanism", "password", "says"),
    [
        ("PLAIN", PASSWORD, 'It refused the address nobody@example.org, saying "550 5.1.1 No such user".'),
        ("PLAIN", "wröng", "It refused the site's user name or password. Tell the site's operator."),
        ("GSSAPI", PASSWORD, "It has no way to sign in with a name or password that is not ASCII."),
    ],
)
def test_a_mail_server_s_refusal_is_put_in_plain_words(mail_server, settings, mechanism, password, says):
    mail_server.mechanism, settings.EMAIL_HOST_PASSWORD = mechanism, password
    with pytest.raises(mail.Undelivered) as refusal:
        mail.send("nobody@example.org", "reset")
    assert str(refusal.value) == f"The mail server did not take the message. {says}"


def test_redis_over_tls_must_show_a_trusted_certificate_for_its_name(tmp_path):
    certificate, key, port = tmp_path / "certificate.pem", tmp_path / "key.pem", free_port()
    signing = shlex.split("req -x509 -nodes -newkey rsa:2048 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1")
    openssl = find_program(["openssl"], "openssl")
    subprocess.run([openssl, *signing, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    command = [find_program(["redis-server", "valkey-server"], "redis-server"), "--bind", "127.0.0.1", "--port", 0]
    command += ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    server = Process([*command, "--save", ""], tmp_path / "redis.log", lambda: "Ready" in server.output, cwd=tmp_path)

    def connect(host, query=""):
        script = "from reviewapp.celery import app; app.connection_for_write().ensure_connection(max_retries=0)"
        env = Site(tmp_path, REDIS_URL=f"rediss://{host}:{port}/0{query}").env
        return subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)

    with server:
        assert "CERTIFICATE_VERIFY_FAILED" in connect("127.0.0.1").stderr
        assert "Hostname mismatch" in connect("localhost", f"?ssl_ca_certs={certificate}").stderr
        assert connect("127.0.0.1", f"?ssl_ca_certs={certificate}").returncode == 0
