#!/usr/bin/env bash
# SQLAlchemy gives what its how-to shows, and Alembic's migrations pass on a followed table.
# shellcheck source=tests/orm/python.bash
source "$(dirname "$0")/python.bash"

need_packages python3-sqlalchemy python3-alembic python3-psycopg2
run_python alembic_migrations.py
run_python alembic_autogenerate.py
run_python run_page.py "$ZIPPER_ROOT/docs/howto/sqlalchemy.md"
