import gc
import pickle
import warnings
from datetime import UTC, date, datetime
from decimal import Decimal

import django
import pytest
from django.conf import settings
from django.db import connections, models, transaction

import exprlang
from exprlang import sql
from tests.sql.orms import ANYWHERE, CUSTOMERS, ENV, FIELDS, ONLY_SQLITE, ORDERS, wanted
from tests.sql.postgres import USER

settings.configure(
    DATABASES={
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"},
        "postgresql": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": USER},
    },
    INSTALLED_APPS=["tests.sql"],  # Only an installed app's relations can be followed backwards.
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    USE_TZ=True,
)
django.setup()


class Customer(models.Model):
    name = models.CharField(max_length=20)
    discount = models.FloatField(null=True)
    joined = models.DateTimeField(default=datetime(2026, 1, 1, 23, tzinfo=UTC))
    extra = models.JSONField(default=dict)


class Card(models.Model):
    customer = models.OneToOneField(Customer, models.CASCADE)
    points = models.IntegerField()


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, related_name="orders")
    price = models.FloatField()
    qty = models.IntegerField(null=True)
    amount = models.DecimalField(max_digits=10, decimal_places=2, null=True)
    note = models.TextField(null=True)
    due = models.DateField()
    paid = models.BooleanField(null=True)
    odd = models.TextField(null=True, db_column="it's; \\{0}")  # Django itself cannot take `"` or `%` there.
    net = models.FloatField(null=True)

    class Meta:
        ordering = ("id",)


@pytest.fixture(params=["postgresql", "default"], ids=["postgresql", "sqlite"])
def orders(request):
    connection = connections[request.param]
    if request.param == "postgresql":
        connection.settings_dict["HOST"] = request.getfixturevalue("postgres_folder")
    with connection.schema_editor() as editor:
        for model in Customer, Card, Order:
            editor.create_model(model)
    with transaction.atomic(request.param):
        for model, rows in (Customer, CUSTOMERS), (Order, ORDERS), (Card, [{"customer_id": 1, "points": 7}]):
            model.objects.using(request.param).bulk_create(model(**each) for each in rows)
        yield Order.objects.using(request.param)
        transaction.set_rollback(True, request.param)
    with connection.schema_editor() as editor:
        for model in Order, Card, Customer:
            editor.delete_model(model)
    connection.close()


def formula(source, **options):
    return sql.for_django(ENV.compile(source), fields=FIELDS, **options)


def outcomes(orders, source):
    return list(orders.annotate(value=formula(source), failed=formula(source).failed).values_list("value", "failed"))


def ids(orders):
    return [each.id for each in orders]


@pytest.mark.parametrize("source", ANYWHERE)
def test_values_and_failures_are_the_row_evaluators(orders, source):
    assert outcomes(orders, source) == wanted(source)


@pytest.mark.parametrize("source", ONLY_SQLITE)
def test_sqlite_takes_what_postgresql_refuses(orders, source):
    if orders.db == "default":
        assert outcomes(orders, source) == wanted(source)
    else:
        with pytest.raises(sql.Untranslatable):
            outcomes(orders, source)


def test_filter_sort_and_page(orders):
    with_gross = orders.annotate(gross=sql.for_django(FIELDS.formulas["gross"], fields=FIELDS))
    assert ids(with_gross.filter(gross__gt=1)) == [1, 2]
    assert ids(with_gross.exclude(gross__gt=1)) == [3, 4]
    assert with_gross.filter(gross__gt=1).count() == 2
    assert ids(with_gross.order_by("-gross", "id")[1:3]) == [1, 3]
    assert ids(orders.order_by(formula("note").asc(nulls_last=True))) == [2, 1, 3, 4]
    assert ids(orders.filter(formula("price > 50"))) == [2, 4]
    assert ids(orders.exclude(formula("price / qty").failed)) == [1, 2]
    assert ids(orders.alias(twice=formula("amount * 2")).filter(twice__gt=Decimal("0.1"))) == [1]
    assert ids(orders.alias(later=formula("add_months(due, 1)")).filter(later=date(2026, 2, 28))) == [1]
    assert ids(orders.filter(price__lt=formula("gross"))) == [1, 2]
    assert ids(orders.alias(text=formula("odd + '%'")).filter(text__startswith="%%")) == [2]
    with pytest.raises(TypeError, match="non-conditional"):
        orders.filter(formula("price * 2"))


def test_a_subquery_on_the_same_table_gets_its_own_alias(orders):
    larger = orders.annotate(gross=formula("gross")).filter(gross__gt=models.OuterRef("own"))
    assert ids(orders.annotate(own=formula("gross")).filter(models.Exists(larger))) == [1, 3, 4]


def test_only_the_host_names_joined_columns(orders):
    label = formula("={Customer's 100%}&id", columns={"Customer's 100%": "customer__name"})
    assert list(orders.annotate(label=label).values_list("label", flat=True)) == ["Ada1", "Ada2", "Grace3", "4"]
    with pytest.raises(sql.Untranslatable, match="no column `customer__name`"):
        orders.annotate(name=formula("customer__name"))
    with pytest.raises(TypeError, match="fields of models"):
        orders.annotate(n=models.Count("*")).annotate(more=formula("n + 1", columns={"n": "n"}))


def test_groups_and_totals(orders):
    groups = orders.values(large=formula("gross > 1")).annotate(count=models.Count("id")).order_by("large")
    assert list(groups) == [{"large": False, "count": 2}, {"large": True, "count": 2}]
    assert orders.aggregate(n=models.Count("id", filter=formula("price / qty").failed)) == {"n": 2}
    assert orders.aggregate(most=models.Max(formula("price * 2") + 1)) == {"most": 817.935 * 2 + 1}
    assert orders.annotate(value=formula("gross"))[:1].aggregate(total=models.Sum("value")) == {"total": 3.19}


def test_update_stores_the_field(orders):
    assert orders.filter(formula("price < 50")).update(net=formula("net"), note=formula("odd + '%s'")) == 2
    assert list(orders.values_list("net", flat=True)) == [2.68, None, 0, None]
    assert orders.get(id=1).note == ORDERS[0]["odd"] + "%s"
    assert (orders.update(net=formula("None")), orders.filter(net=None).count()) == (4, 4)


def test_a_kept_expression_reads_the_clock_for_each_query(orders):
    readings = [datetime(2026, 1, 1, tzinfo=UTC)]
    today = sql.for_django(exprlang.Environment(clock=lambda: readings[-1]).compile("day(today())"))
    for day in 1, 2:
        readings.append(readings[0].replace(day=day))
        assert orders.annotate(day=today).first().day == day


def test_an_iterator_outlives_its_formula_and_a_query_pickles(orders):
    values = orders.annotate(twice=formula("id * 2")).values_list("twice", flat=True).iterator(chunk_size=1)
    assert next(values) == 2
    gc.collect()
    query = orders.annotate(thrice=sql.for_django(exprlang.compile("id * 3"))).filter(thrice=9).query
    copy = orders.all()
    copy.query = pickle.loads(pickle.dumps(query))
    assert (ids(copy), list(values)) == ([3], [4, 6, 8])


def test_time_zones_and_json_need_sqlite(orders):
    customers = Customer.objects.using(orders.db)
    assert customers.filter(formula("joined is not None")).count() == 2
    for source, value in ("hour(to_timezone(joined, 'Asia/Tokyo'))", 8), ("get(extra, 'a', 5)", 5):
        with warnings.catch_warnings(action="error"):
            found = customers.annotate(value=formula(source))
            if orders.db == "default":
                assert found[0].value == value
            else:
                with pytest.raises(sql.Untranslatable):
                    found.first()


@pytest.mark.parametrize("orders", ["postgresql"], indirect=True)
def test_a_refusal_says_that_a_column_has_a_time_zone(orders):
    with pytest.raises(sql.Untranslatable, match="`year` for a datetime with a time zone"):
        Customer.objects.using(orders.db).annotate(since=formula("year(joined)")).first()


def test_a_model_declares_fields_and_its_objects_are_rows(orders):
    declared = sql.fields_of(Order)
    assert {name: declared[name] for name in ("customer_id", "due", "amount")} == {
        "customer_id": int | None,
        "due": date,
        "amount": Decimal | None,
    }
    attributes = ["price", "customer.card.points", "customer.orders.qty"]
    env = exprlang.Environment(fields=sql.fields_of(Order, attributes))
    assert not env.check("={customer.name}").ok
    total = env.compile("={customer.card.points}+SUM({customer.orders.qty})")
    assert list(total.evaluate_many(exprlang.as_row(each, attributes) for each in orders)) == [2_000_000_008] * 2 + [
        0,
        0,
    ]
    with pytest.raises(exprlang.EvaluationError, match="no `name`"):
        exprlang.evaluate("={customer.name}", exprlang.as_row(orders[0], attributes))
