"""Settings. Whatever an installation may change comes from the environment."""

from datetime import timedelta

import environ
from django.core.exceptions import ImproperlyConfigured

from studyplatform.environment import file_storage, web_address
from studyplatform.home import SECRET_KEY_FILE, prepare_home, stored_secret

env = environ.Env()

HOME = prepare_home(env.str("STUDYPLATFORM_HOME", "") or "~/.studyplatform")
SECRET_KEY = env.str("STUDYPLATFORM_SECRET_KEY", "") or stored_secret(
    HOME / SECRET_KEY_FILE, strength=50
)
DEBUG = False

PUBLIC_URL = env.str("STUDYPLATFORM_PUBLIC_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    public = web_address(env, "STUDYPLATFORM_PUBLIC_URL", "https://study.example.org")
    ALLOWED_HOSTS.append(str(public.hostname))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    # Forcing HTTPS on subdomains, or through browsers' preload lists, is for a domain's owner.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

database = env.db_url_config(env.str("DATABASE_URL", "")) if env.str("DATABASE_URL", "") else {}
if database.get("ENGINE") == "django.db.backends.postgresql":
    database |= {"ENGINE": "studyplatform.postgres", "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
elif database.get("ENGINE") == "django.db.backends.sqlite3" or not env.str("DATABASE_URL", ""):
    database = {
        "ENGINE": "studyplatform.sqlite",
        "NAME": database.get("NAME") or HOME / "database.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            # FULL, because an acknowledged answer has to survive a power cut.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }
else:
    raise ImproperlyConfigured(
        "DATABASE_URL must look like postgres://user:password@host/name. Unset it to use SQLite."
    )
DATABASES = {"default": database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = HOME / "files"
STORAGES = {
    "default": file_storage(env),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
# Static files are served from the installed packages, so there is no step to collect them.
WHITENOISE_USE_FINDERS = True

# Each kind of job's function, and its queue.
JOB_KINDS = {
    "train": ("evaluation.training.crossfit.run_training", "training"),
    "experiment": ("evaluation.training.experiments.jobs.run", "training"),
    "ksat": ("evaluation.training.ksat.jobs.run", "training"),
    "attribution": ("evaluation.training.attribution.run_attribution", "training"),
    "judge": ("evaluation.judging.runs.run_as_job", "training"),
    "report": ("evaluation.reports.prepared.run", "default"),
    "wave": ("evaluation.workflows.waves.run", "default"),
    "rehearse": ("evaluation.workflows.rehearsal.run_rehearsal", "default"),
}
EMBEDDED_JOBS = not env.str("CELERY_BROKER_URL", "")
CELERY_BROKER_URL = "memory://localhost/" if EMBEDDED_JOBS else env.str("CELERY_BROKER_URL")
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.2} if EMBEDDED_JOBS else {}
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
# A message that cannot be sent is not retried in the request: the sweep sends it again.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "evaluation.tasks.sweep", "schedule": 5, "options": {"expires": 30}},
    "forget": {"task": "evaluation.tasks.forget_ids", "schedule": 60, "options": {"expires": 60}},
}

INSTALLED_APPS = [
    "studyplatform",
    "evaluation",
    "axes",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "studyplatform.proxy.assume_https",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "studyplatform.guards.guard",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
# The form of a study with many phases and questions has more than Django's 1,000.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    }
}
ROOT_URLCONF = "studyplatform.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "sesame.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# By name and address together, so that one student's typing locks out nobody else.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_CLIENT_IP_CALLABLE = "studyplatform.guards.client_address"
AXES_LOCKOUT_CALLABLE = "studyplatform.guards.locked_out"
AXES_WHITELIST_CALLABLE = "studyplatform.guards.is_signin_link"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
SESAME_MAX_AGE = timedelta(hours=12)
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "home"
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "studyplatform.logs.formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}

UNFOLD = {
    "SITE_TITLE": "studyplatform",
    "SITE_HEADER": "studyplatform",
    "SITE_SYMBOL": "science",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": "data:,"}],  # Or browsers ask for one that we lack.
    "THEME": "light",
    "STYLES": [f"{STATIC_URL}evaluation/admin.css"],
    "SCRIPTS": [f"{STATIC_URL}evaluation/admin.js"],
    "SIDEBAR": {"navigation": "evaluation.admin.navigation.sidebar"},
    "COLORS": {
        "primary": {
            "50": "#eff6ff",
            "100": "#dbeafe",
            "200": "#bfdbfe",
            "300": "#93c5fd",
            "400": "#60a5fa",
            "500": "#2f6fdb",
            "600": "#1d55b8",
            "700": "#1a4799",
            "800": "#193c7d",
            "900": "#183464",
            "950": "#112040",
        },
    },
}
