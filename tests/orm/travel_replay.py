"""Usage: travel_replay.py SCHEMA

Runs a seeded random application, and records what its queries return between transactions. Travelling to each of those
times must return the same. ZIPPER_TEST_SEED plays other cases.
"""

import io
import os
import random
import sys
import unittest
from pathlib import Path

import django
import psycopg2
from django.db import connection, models, transaction

from django_project import configure

STEPS = 30
REGIONS = ["north", "south", "west"]
QUERIES = [
    "TABLE public.customers",
    "TABLE orders",
    "TABLE stock",
    "TABLE stock_low",
    "TABLE stock_low_1",
    "TABLE stock_high",
    "TABLE ONLY stock",
    "TABLE totals",
    "TABLE best",
    "TABLE own_orders",
    "SELECT c.label, o FROM customers c FULL JOIN orders o ON o.customer_id = c.id AND o.amount > 50",
    "SELECT c, count(o) FROM customers c LEFT JOIN LATERAL orders_of(c.id) o ON true GROUP BY c.id, c",
    "SELECT c.name, c.region, max(amount) FROM customers c JOIN orders ON customer_id = c.id GROUP BY c.id",
    "SELECT id FROM customers c WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = c.id) UNION ALL SELECT item FROM stock",
    "WITH big AS MATERIALIZED (SELECT * FROM orders WHERE amount > 30) SELECT id, rank() OVER (ORDER BY amount) FROM big",
    "SELECT id, name_of(customer_id), on_shelves() FROM orders",
    "SELECT all_of('customers')",
    "EXECUTE by_key (3)",
    "EXECUTE by_customer (2)",
    "COPY customers TO STDOUT",
    "COPY orders TO STDOUT (FORMAT csv)",
    "COPY stock_high (item, count) TO STDOUT",
    "COPY (SELECT * FROM totals) TO STDOUT",
]
PREPARED = """
    SET plan_cache_mode = force_generic_plan;
    PREPARE by_key (int) AS SELECT * FROM customers WHERE id = $1;
    PREPARE by_customer (int) AS SELECT * FROM orders_of($1)"""
PARALLEL = """
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
    SET enable_indexscan = off; SET enable_bitmapscan = off; SET parallel_leader_participation = off;
    ALTER TABLE orders_history SET (parallel_workers = 2); ALTER TABLE stock_history SET (parallel_workers = 2)"""
PARALLEL_QUERIES = ["SELECT id, name_of(customer_id) FROM orders", "SELECT sum(count) FROM stock"]


def connect(user="postgres", setup=None):
    session = psycopg2.connect(user=user, options="-c jit=off")
    session.autocommit = True
    cursor = session.cursor()
    if setup:
        cursor.execute(setup)
    return cursor


def answer(cursor, query):
    if query.startswith("COPY"):
        text = io.StringIO()
        cursor.copy_expert(query, text)
        return sorted(text.getvalue().splitlines())
    cursor.execute(query)
    return sorted(map(repr, cursor.fetchall()))


def random_write(dice):
    customer, order, item, shelf = dice.randrange(8), dice.randrange(20), dice.randrange(6), dice.randrange(6)
    region, number = dice.choice(REGIONS), dice.randrange(100)
    new_customer = f"""INSERT INTO customers VALUES ({customer}, nullif('c{number % 7}', 'c0'), '{region}')
        ON CONFLICT (id) DO UPDATE SET name = excluded.name, region = excluded.region"""
    new_order = f"""INSERT INTO orders SELECT {order}, id, {number}, '[{item}]' FROM customers WHERE id = {customer}
        ON CONFLICT (id) DO UPDATE SET amount = excluded.amount, customer_id = excluded.customer_id"""
    new_stock = f"INSERT INTO stock VALUES ({item}, {shelf}, {number}) ON CONFLICT DO NOTHING"
    return dice.choice(
        [new_customer] * 4
        + [new_order] * 7
        + [new_stock] * 4
        + [
            f"DELETE FROM customers WHERE id = {customer}",
            f"UPDATE customers SET id = {shelf} WHERE id = {customer}",
            f"UPDATE orders SET amount = amount + 1 WHERE id % 3 = {number % 3}",
            f"DELETE FROM orders WHERE id = {order}",
            f"UPDATE stock SET shelf = (shelf + 3) % 6 WHERE item = {item}",
            f"TRUNCATE {dice.choice(['stock_high', 'stock_low_0'])}",
            f"INSERT INTO regions VALUES ('clerk', '{region}')",
            f"INSERT INTO regions VALUES ('clerk', '{region}')",
            f"DELETE FROM regions WHERE region = '{region}'",
        ]
    )


def random_transaction(cursor, dice):
    cursor.execute("BEGIN")
    for _ in range(dice.randrange(1, 12)):
        cursor.execute("SAVEPOINT step")
        try:
            cursor.execute(random_write(dice))
            keeps = dice.random() < 0.9
        except psycopg2.IntegrityError:
            keeps = False
        cursor.execute("RELEASE step" if keeps else "ROLLBACK TO step")
    cursor.execute("COMMIT" if dice.random() < 0.9 else "ROLLBACK")


configure([])
django.setup()


class Customer(models.Model):
    name = models.TextField(null=True)
    region = models.TextField()
    spent = models.BigIntegerField()

    class Meta:
        app_label = "shop"
        db_table = "customers"


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.DO_NOTHING)
    amount = models.IntegerField()

    class Meta:
        app_label = "shop"
        db_table = "orders"


def orm_answers():
    orders = Order.objects.order_by("id")
    of_customer = orders.filter(customer=models.OuterRef("pk"))
    return [
        [(order.id, order.amount, order.customer.name) for order in orders.select_related("customer")],
        [(order.id, order.customer.spent) for order in orders.prefetch_related("customer")],
        [order.amount for order in orders.iterator(chunk_size=2)],
        list(Customer.objects.annotate(first=models.Subquery(of_customer.values("amount")[:1])).order_by("id").values()),
        list(orders.values("customer__region").annotate(models.Sum("amount")).order_by("customer__region")),
        Customer.objects.filter(~models.Exists(of_customer)).count(),
    ]


class Replay(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.dice = random.Random(int(os.environ.get("ZIPPER_TEST_SEED", 1)))
        writer = connect(setup=Path(sys.argv[1]).read_text())
        # These sessions have plans for the present by the time that they travel.
        cls.readers = {user: connect(user, PREPARED) for user in ("postgres", "clerk")}
        cls.moments = []
        for _ in range(STEPS):
            random_transaction(writer, cls.dice)
            truth = {(user, query): answer(cursor, query) for user, cursor in cls.readers.items() for query in QUERIES}
            truth.update({query: answer(writer, query) for query in PARALLEL_QUERIES}, orm=orm_answers())
            writer.execute("SELECT clock_timestamp()")
            cls.moments.append((writer.fetchone()[0], truth))

    def shuffled(self, count=STEPS):
        return self.dice.sample(self.moments, count)

    def test_the_answers_vary(self):
        for query in set(QUERIES) - {"TABLE ONLY stock"}:
            self.assertGreater(len({repr(truth["postgres", query]) for _, truth in self.moments}), 1, query)
        seen = [[truth[user, "TABLE public.customers"] for user in self.readers] for _, truth in self.moments]
        self.assertTrue(any(some and some != every for every, some in seen), "the policy hides some rows")

    def test_sessions_that_travel_from_time_to_time(self):
        for at, truth in [*self.shuffled(), (None, self.moments[-1][1])]:
            for user, cursor in self.readers.items():
                cursor.execute("SELECT zipper_travel(%s)", [at])
                for query in QUERIES:
                    self.assertEqual(answer(cursor, query), truth[user, query], (at, user, query))

    def test_travel_as_the_first_statement(self):
        for query in (query for query in QUERIES if not query.startswith("EXECUTE")):
            (at, truth), user = self.dice.choice(self.moments), self.dice.choice(list(self.readers))
            cursor = connect(user)
            cursor.execute("SELECT zipper_travel(%s)", [at])
            self.assertEqual(answer(cursor, query), truth[user, query], (at, user, query))
            cursor.connection.close()

    def test_parallel_workers(self):
        cursor = connect(setup=PARALLEL)
        for at, truth in self.shuffled(8):
            cursor.execute("SELECT zipper_travel(%s)", [at])
            for query in PARALLEL_QUERIES:
                self.assertEqual(answer(cursor, query), truth[query], (at, query))
        for query in PARALLEL_QUERIES:
            self.assertIn("Workers Launched: 2", "".join(answer(cursor, f"EXPLAIN ANALYZE {query}")))

    def test_the_orm(self):
        for at, truth in self.shuffled():
            with transaction.atomic():
                connection.cursor().execute("SELECT zipper_travel(%s, local => true)", [at])
                self.assertEqual(orm_answers(), truth["orm"], at)
        self.assertEqual(orm_answers(), self.moments[-1][1]["orm"])

    def test_the_orm_cannot_write(self):
        with self.assertRaises(django.db.DatabaseError) as caught, transaction.atomic():
            connection.cursor().execute("SELECT zipper_travel(%s, local => true)", [self.moments[0][0]])
            Customer.objects.create(id=100, region="north", spent=0)
        self.assertEqual(caught.exception.__cause__.pgcode, "25006")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
