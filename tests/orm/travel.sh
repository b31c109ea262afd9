#!/usr/bin/env bash
# Travelling gives what an application's queries gave at the time, in SQL and through Django's ORM.
# shellcheck source=tests/orm/python.bash
source "$(dirname "$0")/python.bash"

need_packages python3-django python3-psycopg2
run_python travel_replay.py "$here/travel_shop.sql"
