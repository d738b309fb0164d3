"""Every setting, read from the environment. docs/operator.md lists the variables."""

import gc
import hashlib
import os
import re
import secrets
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import platformdirs
from csp.constants import NONE, SELF
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

from evaluations.formats import limits

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout keeps them at its top.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATA = Path(os.environ.get("BLINDREVIEW_DATA") or platformdirs.user_data_dir("blindreview")).resolve()
DATA.mkdir(parents=True, exist_ok=True, mode=0o700)


def _stored_secret(path: Path) -> str:
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=DATA) as new, suppress(FileExistsError):
            new.write(secrets.token_urlsafe(50))
            new.flush()
            os.link(new.name, path)
    return path.read_text()


SECRET_KEY_FILE = None if os.environ.get("BLINDREVIEW_SECRET_KEY") else DATA / "secret-key"
SECRET_KEY = _stored_secret(SECRET_KEY_FILE) if SECRET_KEY_FILE else os.environ["BLINDREVIEW_SECRET_KEY"]
DEBUG = False
# At Python's default of 700, a large import spends a sixth of its time looking for cycles among its rows.
gc.set_threshold(20_000)

PUBLIC_URL = os.environ.get("BLINDREVIEW_URL", "").strip().rstrip("/")
if PUBLIC_URL and not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?", PUBLIC_URL):
    raise ImproperlyConfigured("BLINDREVIEW_URL must be an address with no path, such as https://review.example.org.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
if PUBLIC_URL.startswith("https:"):
    # Our servers speak plain HTTP, so there is a proxy in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^livez$"]
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    # HSTS for subdomains, and its preload list, bind other sites than ours. They are for the domain's owner to choose.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]


def _named_database(url: str) -> dict[str, Any]:
    with suppress(ValueError):
        if url.startswith(("postgres", "sqlite")):
            return dict(dj_database_url.parse(url))
    raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host:5432/name.")


_database: dict[str, Any] = (
    _named_database(os.environ["DATABASE_URL"])
    if os.environ.get("DATABASE_URL")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA / "blindreview.sqlite3"}
)
if "sqlite" in _database["ENGINE"]:
    _database["CONN_MAX_AGE"] = None
    _database["OPTIONS"] = {
        # A deferred transaction that starts to write fails at once if another got there first.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # Without recursive_triggers, INSERT OR REPLACE slips past the append-only triggers.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA recursive_triggers=ON",
    }
else:
    _database["CONN_HEALTH_CHECKS"] = True
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        # Left alone, the pool keeps a request waiting for 30 s, and retries a lost server ever more slowly.
        "pool": {"min_size": 1, "max_size": 24, "timeout": 10, "reconnect_timeout": 4},
        **_database.get("OPTIONS", {}),
    }
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = os.environ.get("REDIS_URL", "")
if REDIS_URL and not REDIS_URL.startswith(("redis://", "rediss://", "redis+socket://")):
    raise ImproperlyConfigured("REDIS_URL must look like redis://host:6379/0.")


def _amount(name: str, default: float) -> float:
    try:
        value = float(os.environ.get(name) or default)
    except ValueError:
        value = -1
    if not 0 < value <= 1e6:
        raise ImproperlyConfigured(f"{name} must be a number above 0, and at most a million.")
    return value


# The OpenAI-compatible endpoint of the scorers that ask a language model. Unset, nothing leaves the machine.
LLM_URL = os.environ.get("BLINDREVIEW_LLM_URL", "").strip()
LLM_KEY = os.environ.get("BLINDREVIEW_LLM_KEY", "").strip()
LLM_TIMEOUT = _amount("BLINDREVIEW_LLM_TIMEOUT", 120)
LLM_RPM = _amount("BLINDREVIEW_LLM_RPM", 600)

# Rate limits are counted here. In the database they hold across processes, and while Redis is down.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

INSTALLED_APPS = [
    "evaluations",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
    "template_partials",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "evaluations.web.refusals.RefusalMiddleware",
]
ROOT_URLCONF = "reviewapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

AUTH_USER_MODEL = "evaluations.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = 30 * 24 * 3600
ACCOUNT_ADAPTER = "evaluations.access.adapter.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_SESSION_REMEMBER = True

OIDC_URL = os.environ.get("BLINDREVIEW_OIDC_URL", "").strip().rstrip("/")
OIDC_NAME = os.environ.get("BLINDREVIEW_OIDC_NAME") or "single sign-on"
_provider = {
    "provider_id": "sso",
    "name": OIDC_NAME,
    "client_id": os.environ.get("BLINDREVIEW_OIDC_CLIENT_ID", ""),
    "secret": os.environ.get("BLINDREVIEW_OIDC_SECRET", ""),
    "settings": {"server_url": OIDC_URL, "oauth_pkce_enabled": True},
}
# allauth trusts the provider's tokens because of where it fetched them, so the way there must be safe.
if OIDC_URL and not re.match(r"https://|http://(localhost|127\.0\.0\.1)(:\d+)?(/|$)", OIDC_URL):
    raise ImproperlyConfigured("BLINDREVIEW_OIDC_URL must be the provider's https:// address.")
if OIDC_URL and not _provider["client_id"]:
    raise ImproperlyConfigured("BLINDREVIEW_OIDC_URL needs BLINDREVIEW_OIDC_CLIENT_ID.")
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider] if OIDC_URL else []}}
SOCIALACCOUNT_ADAPTER = "evaluations.access.sso.SsoAdapter"

EMAIL_HOST = os.environ.get("EMAIL_HOST", "").strip()
_security = os.environ.get("EMAIL_SECURITY", "").strip().lower() or "starttls"
_ports = {"starttls": "587", "tls": "465", "none": "25"}
if _security not in _ports or not (_port := os.environ.get("EMAIL_PORT", "").strip() or _ports[_security]).isdecimal():
    raise ImproperlyConfigured("EMAIL_SECURITY must be starttls, tls or none, and EMAIL_PORT a number.")
EMAIL_PORT = int(_port)
EMAIL_USE_TLS, EMAIL_USE_SSL = _security == "starttls", _security == "tls"
EMAIL_HOST_USER = os.environ.get("EMAIL_HOST_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("EMAIL_HOST_PASSWORD", "")
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("DEFAULT_FROM_EMAIL") or EMAIL_HOST_USER
if EMAIL_HOST and "@" not in DEFAULT_FROM_EMAIL:
    raise ImproperlyConfigured("EMAIL_HOST needs DEFAULT_FROM_EMAIL, the address that mail is sent from.")


def _static_version() -> str:
    digest = hashlib.sha256(version("django-htmx").encode())
    for path in sorted((ASSETS / "static").rglob("*.*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


# The address changes with the files, so browsers may keep them for good and there is nothing to build.
STATIC_URL = f"/static/{_static_version()}/"
WHITENOISE_IMMUTABLE_FILE_TEST = "^/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = DATA / "uploads"
if bucket := os.environ.get("BLINDREVIEW_S3_BUCKET"):
    # boto3 reads the credentials and the region from its own variables.
    STORAGES = {
        **global_settings.STORAGES,
        "default": {
            "BACKEND": "storages.backends.s3.S3Storage",
            "OPTIONS": {
                "bucket_name": bucket,
                "endpoint_url": os.environ.get("BLINDREVIEW_S3_URL") or None,
                "location": "uploads",
                "file_overwrite": False,
                "max_memory_size": 8 << 20,
            },
        },
    }
DATA_UPLOAD_MAX_NUMBER_FILES = limits.UPLOAD_FILES
# The preview of an upload has a field for each column.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5 * limits.COLUMNS

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

USE_I18N = False
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "reviewapp.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Refusals and missing pages are the visitor's to read.
        "django": {"handlers": [], "level": "ERROR"},
        "evaluations": {"level": "INFO"},
        "gunicorn.error": {"handlers": [], "propagate": True},
    },
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["evaluations.api.conventions.HashedTokens"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["evaluations.api.conventions.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["evaluations.api.conventions.JsonRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "evaluations.api.conventions.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Blindreview",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    # Enums stay where they are used. The default hook names them, and cannot when two fields share a name.
    "POSTPROCESSING_HOOKS": [],
}
