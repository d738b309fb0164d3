"""Every setting, read from the environment. docs/operator.md lists the variables."""

import gc
import hashlib
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from csp.constants import NONE, SELF
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

from evaluations.formats import limits
from reviewapp import environment

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout keeps them at its top.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATA = Path(environment.text("BLINDREVIEW_DATA") or platformdirs.user_data_dir("blindreview")).expanduser().resolve()
DATA.mkdir(parents=True, exist_ok=True, mode=0o700)

_given_key = environment.secret("BLINDREVIEW_SECRET_KEY")
SECRET_KEY_FILE = None if _given_key else DATA / "secret-key"
SECRET_KEY = environment.stored_secret(SECRET_KEY_FILE) if SECRET_KEY_FILE else _given_key
DEBUG = False
# At Python's default of 700, a large import spends a sixth of its time looking for cycles among its rows.
gc.set_threshold(20_000)

PUBLIC_URL = environment.matching(
    "BLINDREVIEW_URL",
    r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?/*",
    "an address with no path, such as https://review.example.org",
).rstrip("/")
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

if _database := environment.postgresql("DATABASE_URL"):
    _database["CONN_HEALTH_CHECKS"] = True
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        # Left alone, the pool keeps a request waiting for 30 s, and retries a lost server ever more slowly.
        "pool": {"min_size": 1, "max_size": 24, "timeout": 10, "reconnect_timeout": 4},
        **_database.get("OPTIONS", {}),
    }
else:
    _database = {
        "ENGINE": "reviewapp.sqlite",
        "NAME": DATA / "blindreview.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction that starts to write fails at once if another got there first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            # Without recursive_triggers, INSERT OR REPLACE slips past the append-only triggers.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA recursive_triggers=ON",
        },
    }
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = environment.matching("REDIS_URL", r"(redis|rediss|redis\+socket)://.*", "like redis://host:6379/0")

# The OpenAI-compatible endpoint of the scorers that ask a language model. Unset, nothing leaves the machine.
LLM_URL = environment.text("BLINDREVIEW_LLM_URL")
LLM_KEY = environment.text("BLINDREVIEW_LLM_KEY")
LLM_TIMEOUT = environment.amount("BLINDREVIEW_LLM_TIMEOUT", 120)
LLM_CONTEXT = environment.amount("BLINDREVIEW_LLM_CONTEXT", 2048)
LLM_RPM = environment.amount("BLINDREVIEW_LLM_RPM", 600)
LLM_CONCURRENCY = max(int(environment.amount("BLINDREVIEW_LLM_CONCURRENCY", 4, most=64)), 1)

WEBHOOK_HOSTS = (
    environment.matching(
        "BLINDREVIEW_WEBHOOK_HOSTS",
        r"(([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?([\s,]+|$))+",
        "a list of hosts, such as ci.example.org,127.0.0.1:9000",
    )
    .replace(",", " ")
    .split()
)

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
    "evaluations.web.take_part.WorkerMiddleware",
    "evaluations.sending.acceptance.AcceptanceMiddleware",
    "evaluations.sending.repeats.RepeatMiddleware",
    "evaluations.sending.stale.StaleMiddleware",
]
MESSAGE_STORAGE = "evaluations.sending.repeats.Notices"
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
            ],
            "builtins": ["evaluations.templatetags.sending"],
        },
    }
]

AUTH_USER_MODEL = "evaluations.User"
AUTHENTICATION_BACKENDS = ["evaluations.access.sessions.UserBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_ENGINE = "evaluations.access.sessions"
SESSION_COOKIE_AGE = 30 * 24 * 3600
ACCOUNT_ADAPTER = "evaluations.access.adapter.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_SESSION_REMEMBER = True

# allauth trusts the provider's tokens because of where it fetched them, so the way there must be safe.
OIDC_URL = environment.matching(
    "BLINDREVIEW_OIDC_URL",
    r"https://.+|http://(localhost|127\.0\.0\.1)(:\d+)?(/.*)?",
    "the provider's https:// address",
).rstrip("/")
OIDC_NAME = environment.text("BLINDREVIEW_OIDC_NAME", "single sign-on")
_provider = {
    "provider_id": "sso",
    "name": OIDC_NAME,
    "client_id": environment.text("BLINDREVIEW_OIDC_CLIENT_ID"),
    "secret": environment.secret("BLINDREVIEW_OIDC_CLIENT_SECRET"),
    "settings": {"server_url": OIDC_URL, "oauth_pkce_enabled": True},
}
if OIDC_URL and not _provider["client_id"]:
    raise ImproperlyConfigured("BLINDREVIEW_OIDC_URL needs BLINDREVIEW_OIDC_CLIENT_ID.")
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider] if OIDC_URL else []}}
SOCIALACCOUNT_ADAPTER = "evaluations.access.sso.SsoAdapter"

EMAIL_BACKEND = "evaluations.access.smtp.EmailBackend"
EMAIL_HOST = environment.text("EMAIL_HOST")
_security = environment.matching("EMAIL_SECURITY", "(?i)starttls|tls|none", "starttls, tls or none", "starttls").lower()
EMAIL_PORT = int(environment.amount("EMAIL_PORT", {"starttls": 587, "tls": 465, "none": 25}[_security], most=65535))
EMAIL_USE_TLS, EMAIL_USE_SSL = _security == "starttls", _security == "tls"
EMAIL_HOST_USER = environment.text("EMAIL_HOST_USER")
EMAIL_HOST_PASSWORD = environment.secret("EMAIL_HOST_PASSWORD")
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.text("DEFAULT_FROM_EMAIL", EMAIL_HOST_USER)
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
_bucket, _bucket_server = environment.text("BLINDREVIEW_S3_BUCKET"), environment.text("BLINDREVIEW_S3_URL")
if _bucket_server and not _bucket:
    raise ImproperlyConfigured("BLINDREVIEW_S3_URL needs BLINDREVIEW_S3_BUCKET.")
if _bucket:
    # boto3 reads the credentials and the region from its own variables.
    STORAGES = {
        **global_settings.STORAGES,
        "default": {
            "BACKEND": "storages.backends.s3.S3Storage",
            "OPTIONS": {
                "bucket_name": _bucket,
                "endpoint_url": _bucket_server or None,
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
    "POSTPROCESSING_HOOKS": ["evaluations.api.schema.fill_in", "evaluations.sending.openapi.add_headers"],
}
