# SPDX-License-Identifier: MIT
"""What the test changes in the settings that `django-admin startproject shop` writes."""

import os
from pathlib import Path

from shop.settings import *  # noqa: F403
from shop.settings import DATABASES

DATA = Path("data").resolve()

DATABASES["default"] |= {"NAME": DATA / "db.sqlite3", "ATOMIC_REQUESTS": True}
MEDIA_ROOT = DATA / "media"
ROOT_URLCONF = "django_views"
# The default hasher takes half a minute under emulation.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# No rule covers the log's directory.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {
        "file": {
            "class": "logging.handlers.RotatingFileHandler",
            "filename": os.environ.get("SHOP_LOG", os.devnull),
            "maxBytes": 100,
            "backupCount": 99,
        }
    },
    "loggers": {"shop": {"handlers": ["file"], "level": "INFO"}},
}
