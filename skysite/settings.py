"""Settings. Everything that an operator may change comes from the environment."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP

from skysite import datadir
from skysite.environment import Environment
from skysite.sqlite.journal import build_pragmas

env = Environment()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

DATA_DIR = datadir.prepare(
    Path(env.str("SKYSITE_DATA_DIR", "") or platformdirs.user_data_dir("skysite", appauthor=False))
)
WEIGHTS_DIR = Path(env.str("SKYSITE_WEIGHTS_DIR", "") or DATA_DIR / "weights").expanduser()
CACHE_DIR = Path(env.str("SKYSITE_CACHE_DIR", "") or DATA_DIR / "cache").expanduser()
START_PINNED = env.bool("SKYSITE_START_PINNED", False)
# The folders of this machine from which a project's admin may import, through a page or the API.
FOLDER_ROOTS = [Path(each).expanduser() for each in env.list("SKYSITE_FOLDER_ROOTS", default=[])]
REDIS_URL = env.address("REDIS_URL", "redis://:password@host/0", "redis", "rediss")
REDIS_PREFIX = env.str("SKYSITE_REDIS_PREFIX", "skysite:")
LEASE_SECONDS = env.int("SKYSITE_LEASE_SECONDS", 300)
CHECKPOINT_SECONDS = env.float("SKYSITE_CHECKPOINT_SECONDS", 30)

# How people reach the site, for links in mail and webhooks.
SITE_URL = env.address("SKYSITE_URL", "https://skysite.example.org", "http", "https").rstrip("/")
EMAIL_URL = env.address(
    "SKYSITE_EMAIL_URL", "smtp+tls://user:password@host:587", "smtp", "smtp+tls", "smtp+ssl"
)
_mail = env.email_url_config(EMAIL_URL or "smtp://localhost")
MAILERS = {
    "default": {
        "OPTIONS": {
            "host": _mail["EMAIL_HOST"],
            "port": _mail["EMAIL_PORT"],
            "username": _mail["EMAIL_HOST_USER"],
            "password": _mail["EMAIL_HOST_PASSWORD"],
            "use_tls": _mail.get("EMAIL_USE_TLS"),
            "use_ssl": _mail.get("EMAIL_USE_SSL"),
            "timeout": 10,
        }
    }
}
DEFAULT_FROM_EMAIL = env.str("SKYSITE_EMAIL_FROM", "skysite@localhost")

SECRET_KEY = env.str("SKYSITE_SECRET_KEY", "") or datadir.secret_key(DATA_DIR)
DEBUG = env.bool("SKYSITE_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("SKYSITE_ALLOWED_HOSTS", default=[])]
ALLOWED_HOSTS += filter(None, [urlsplit(SITE_URL).hostname])
METRICS_TOKEN = env.str("SKYSITE_METRICS_TOKEN", "")
BEHIND_PROXY = env.bool("SKYSITE_BEHIND_PROXY", False)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if BEHIND_PROXY else None
HTTPS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SITE_URL.startswith(
    "https:"
)
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
# HSTS covers only the site's own host: its subdomains may belong to other services, and a preload
# entry takes months to remove. These two checks ask for includeSubDomains and preload.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

DATABASE_URL = env.address(
    "DATABASE_URL", "postgres://user:password@host/skysite", "postgres", "postgresql", "sqlite"
)
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "skysite.sqlite3"}
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["ENGINE"] = "skysite.sqlite"
    DATABASES["default"]["OPTIONS"] = {
        "timeout": 30,
        "init_command": build_pragmas(Path(DATABASES["default"]["NAME"]), durable=True),
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        **DATABASES["default"].get("OPTIONS", {}),
    }
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
# Every command calls this first. Its app lies above those that have commands.
PREPARE_DATABASE = "skysite.backups.upgrading.prepare_database"

INSTALLED_APPS = [
    "skysite",
    "skysite.accounts",
    "skysite.operations",
    "training",
    "inference",
    "labeling",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "skysite.operations.actions.middleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "skysite.urls"
WSGI_APPLICATION = "skysite.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
FILE_STORE, S3_ENDPOINT = (
    env.str("SKYSITE_FILE_STORE", ""),
    env.address("SKYSITE_S3_ENDPOINT", "https://s3.example.org", "http", "https"),
)
IN_BUCKET = FILE_STORE.startswith("s3://")
MEDIA_ROOT = Path(FILE_STORE).expanduser() if FILE_STORE and not IN_BUCKET else DATA_DIR / "files"
if FILE_STORE and not (IN_BUCKET or MEDIA_ROOT.is_absolute()):
    raise ImproperlyConfigured("Set SKYSITE_FILE_STORE to a whole path, or to s3://bucket/prefix.")
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "labeling.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if IN_BUCKET:
    bucket, _, prefix = FILE_STORE.removeprefix("s3://").partition("/")
    STORAGES["default"] = {
        "BACKEND": "labeling.s3.BucketStorage",
        "OPTIONS": {
            "bucket_name": bucket,
            "location": prefix.strip("/"),
            "endpoint_url": S3_ENDPOINT or None,
        },
    }
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "login"
PASSWORD_RESET_TIMEOUT = 24 * 3600
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# By name and address together, so that nobody can lock a colleague out from elsewhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_VERBOSE = False
AXES_CLIENT_IP_CALLABLE = "skysite.accounts.signing_in.client_address"
AXES_LOCKOUT_CALLABLE = "skysite.accounts.signing_in.locked_out"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "blob:", "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
    "form-action": [CSP.SELF],
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE / "locale"]
LANGUAGE_COOKIE_AGE = 10 * 365 * 24 * 3600
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "skysite.accounts.tokens.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "labeling.api.negotiation.AlwaysAnswer",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "labeling.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Skysite",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "skysite.schema.finish",
    ],
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "SplitEnum": "labeling.models.Side",
        "SplitChoice": "labeling.splits.supplied.SPLIT_CHOICES",
        "ImageState": "labeling.models.Image.State",
        "FlagReason": "labeling.models.Flag.Reason",
        "SlotReason": "labeling.models.Slot.Reason",
        "AcceptanceState": "training.models.Acceptance.State",
        "RunState": "training.models.TrainingRun.State",
        "AppointmentReason": "inference.models.Appointment.Reason",
        "ImportState": "labeling.models.Import.State",
        "ImportKind": "labeling.models.Import.Kind",
        "AnswerKind": "labeling.models.Annotation.Kind",
        "AlertKind": "labeling.models.AlertRule.Kind",
        "AnswerOrigin": "labeling.models.Annotation.Origin",
        "JobState": "labeling.models.Job.State",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "skysite.logs.Formatter",
            "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {
        "handlers": ["stderr"],
        "level": env.choice("SKYSITE_LOG_LEVEL", "WARNING", "DEBUG", "INFO", "ERROR"),
    },
    "loggers": {
        "axes": {"level": "ERROR"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
KNOWN_VARIABLES = env.asked
