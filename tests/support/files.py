import sqlite3
from contextlib import closing


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as link, link:
        return link.execute(statement, values).fetchall()
