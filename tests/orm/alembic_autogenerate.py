"""With the README's set-up, Alembic's autogeneration finds nothing of zipper's to drop."""

import unittest

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

engine = sa.create_engine("postgresql://", future=True)
models = sa.MetaData()
sa.Table("users", models, sa.Column("id", sa.Integer, primary_key=True), sa.Column("plan", sa.Text))


def differences(**options):
    with engine.connect() as connection:
        found = compare_metadata(MigrationContext.configure(connection, opts=options), models)
    return [(each[0], each[1].fullname) for each in found]


class Autogenerate(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        models.create_all(engine)
        with engine.begin() as connection:
            connection.exec_driver_sql("""CREATE SCHEMA history;
                                          CREATE EXTENSION zipper SCHEMA history;
                                          SELECT history.zipper_follow('users', 'history.users');
                                          CREATE TABLE stray (id int)""")

    def test_it_finds_only_the_stray_table(self):
        self.assertEqual(differences(), [("remove_table", "stray")])

    def test_likewise_over_all_other_schemas(self):
        def include_name(name, kind, _parents):
            return kind != "schema" or name not in ("history", "zipper_internal")

        self.assertEqual(differences(include_schemas=True, include_name=include_name), [("remove_table", "stray")])


if __name__ == "__main__":
    unittest.main()
