"""A fresh database for a test: SQLite, or with TEST_DATABASE=postgresql one on TEST_POSTGRES_URL's server."""

import os
from uuid import uuid4

from sqlalchemy import make_url

from bot.server.store.database import connect
from tests.support.needs import lacking


def new_database(folder, kind=None):
    if (kind or os.environ.get("TEST_DATABASE", "sqlite")) == "sqlite":
        return f"sqlite:///{folder / 'crew.db'}"
    address = os.environ.get("TEST_POSTGRES_URL") or lacking("needs a PostgreSQL server in TEST_POSTGRES_URL")
    server, name = connect(address), f"crew_{uuid4().hex}"
    with server.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        db.exec_driver_sql(f"CREATE DATABASE {name}")
    server.dispose()
    return make_url(address).set(database=name).render_as_string(hide_password=False)
