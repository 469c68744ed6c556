import enum
import gc
import pickle
import uuid
from datetime import date, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy import orm, select

import exprlang
from exprlang import sql
from tests.sql.orms import ANYWHERE, CUSTOMERS, ENV, FIELDS, ODD, ONLY_SQLITE, ORDERS, wanted
from tests.sql.postgres import USER

pytestmark = pytest.mark.filterwarnings("error::sqlalchemy.exc.SAWarning")


class Base(orm.DeclarativeBase):
    pass


class Customer(Base):
    __tablename__ = "sa customers"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    name: orm.Mapped[str]
    discount: orm.Mapped[float | None]
    orders: orm.Mapped[list["Order"]] = orm.relationship(back_populates="customer", order_by="Order.id")


class Order(Base):
    __tablename__ = "sa orders"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    customer_id: orm.Mapped[int | None] = orm.mapped_column(sa.ForeignKey(Customer.id))
    customer: orm.Mapped[Customer | None] = orm.relationship(back_populates="orders")
    price: orm.Mapped[float]
    qty: orm.Mapped[int | None]
    amount: orm.Mapped[Decimal | None] = orm.mapped_column(sa.Numeric(10, 2))
    note: orm.Mapped[str | None]
    due: orm.Mapped[date]
    paid: orm.Mapped[bool | None]
    odd: orm.Mapped[str | None] = orm.mapped_column(ODD)
    net: orm.Mapped[float | None]


@pytest.fixture(params=["postgresql", "sqlite"])
def session(request):
    if request.param == "sqlite":
        engine = sa.create_engine("sqlite://")
    else:
        engine = sa.create_engine(f"postgresql+psycopg://{USER}@/?host={request.getfixturevalue('postgres_folder')}")
    with orm.Session(engine) as session:  # It never commits.
        Base.metadata.create_all(session.connection())
        session.add_all([*(Customer(**each) for each in CUSTOMERS), *(Order(**each) for each in ORDERS)])
        session.flush()
        yield session
    engine.dispose()


def formula(source, model=Order, **options):
    return sql.for_sqlalchemy(ENV.compile(source), model, fields=FIELDS, **options)


def outcomes(session, source):
    value = formula(source)
    return list(map(tuple, session.execute(select(value, value.failed).select_from(Order).order_by(Order.id))))


@pytest.mark.parametrize("source", ANYWHERE)
def test_values_and_failures_are_the_row_evaluators(session, source):
    assert outcomes(session, source) == wanted(source)


@pytest.mark.parametrize("source", ONLY_SQLITE)
def test_sqlite_takes_what_postgresql_refuses(session, source):
    if session.bind.name == "sqlite":
        assert outcomes(session, source) == wanted(source)
    else:
        with pytest.raises(sql.Untranslatable):
            outcomes(session, source)


def ids(session, statement):
    return [each.id for each in session.scalars(statement)]


@pytest.mark.parametrize("model", [Order, orm.aliased(Order), orm.aliased(Order, select(Order).subquery())])
def test_filter_sort_and_page(session, model):
    gross, by_id = formula("gross", model), select(model).order_by(model.id)
    assert ids(session, by_id.where(gross > 1)) == [1, 2]
    assert ids(session, by_id.where(formula("price > 50", model))) == [2, 4]
    assert ids(session, by_id.where(~formula("price / qty", model).failed)) == [1, 2]
    assert ids(session, by_id.where(formula("amount * 2", model) > Decimal("0.1"))) == [1]
    assert ids(session, by_id.where(formula("add_months(due, 1)", model) == date(2026, 2, 28))) == [1]
    assert ids(session, select(model).order_by(gross.desc(), model.id).limit(2).offset(1)) == [1, 3]
    assert ids(session, select(model).order_by(formula("note", model).nulls_last())) == [2, 1, 3, 4]


def test_a_join_of_a_table_with_itself(session):
    other = orm.aliased(Order)
    statement = select(Order.id, other.id).join(other, formula("gross") > formula("gross * 1000", other))
    assert sorted(session.execute(statement)) == [(1, 3), (1, 4), (2, 1), (2, 3), (2, 4)]


def test_an_outer_join_brings_blanks(session):
    label = formula("coalesce(Name, 'nobody')", columns={"Name": Customer.name})
    statement = select(label, formula("name is None", Customer)).select_from(Order).outerjoin(Customer)
    assert session.execute(statement.order_by(Order.id)).all()[2:] == [("Grace", False), ("nobody", True)]


def test_eager_loading_moves_it_into_a_subquery(session):
    size = formula("round(round(len(name) * 1.5, 1) * 1.5, 1)", Customer)
    statement = select(Customer).options(orm.joinedload(Customer.orders)).order_by(size.desc()).limit(1)
    assert session.scalars(statement).unique().one().name == "Grace"


def test_groups_totals_and_subqueries(session):
    inner = select(formula("gross > 1").label("large"), formula("price * 2").label("twice")).subquery()
    statement = select(inner.c.large, sa.func.count()).group_by(inner.c.large).order_by(inner.c.large)
    assert session.execute(statement).all() == [(False, 2), (True, 2)]
    assert session.scalar(select(sa.func.max(formula("twice + 1", inner)))) == 817.935 * 2 + 1


def test_grouping_by_a_formula_that_has_text(session):
    size = formula("'big' if price > 50 else 'small'")
    assert session.execute(select(size, sa.func.count()).group_by(size).order_by(size)).all() == [
        ("big", 2),
        ("small", 2),
    ]
    assert session.scalars(select(size).distinct().order_by(size)).all() == ["big", "small"]


def test_text_takes_the_databases_own_order_on_request(session):
    note = formula("note").collate("default" if session.bind.name == "postgresql" else "NOCASE")
    wanted = "É" if session.bind.name == "postgresql" else "é"
    assert ids(session, select(Order).where(note.ilike(wanted))) == [3]


def test_update_stores_the_field(session):
    order = session.get(Order, 1)
    session.execute(sa.update(Order).where(formula("price < 50")).values(net=formula("net")))
    assert (order.net, session.scalars(select(Order.net).order_by(Order.id)).all()) == (2.68, [2.68, None, 0, None])
    assert session.execute(sa.update(Order).where(Order.id == 1).values(net=formula("None"))).rowcount == 1
    assert order.net is None


def test_a_table_gives_its_columns_own_names(session):
    table = Order.__table__.alias('o"%;')
    value = formula(f"coalesce(field({ODD!r}), '') + '%'", table)
    assert session.scalars(select(value).order_by(table.c.id)).all() == [ODD + "%", "%%", "%", "%"]


def test_statements_of_the_same_shape_keep_their_own_formulas_and_clock(session):
    readings = [datetime.fromisoformat("2026-01-01T00:00Z")]
    today = sql.for_sqlalchemy(exprlang.Environment(clock=lambda: readings[-1]).compile("day(today())"), Order)
    for day in 1, 2:
        readings.append(readings[0].replace(day=day))
        assert session.execute(select(today, formula(f"id + {day}")).where(Order.id == 1)).one() == (day, day + 1)


def test_a_result_outlives_its_formula_and_another_may_run_meanwhile(session):
    rows = session.execute(select(formula("id * 2")).order_by(Order.id))
    assert next(rows) == (2,)
    gc.collect()
    assert session.scalar(select(formula("id * 3")).order_by(Order.id)) == 3
    assert rows.scalars().all() == [4, 6, 8]


class Colour(enum.Enum):
    RED = "red"


class Reversed(sa.TypeDecorator):
    impl, cache_ok = sa.Text, True

    def process_result_value(self, value, dialect):
        return value[::-1]


@pytest.mark.parametrize(
    ("kind", "cell", "source", "value", "translates"),
    [
        (sa.CHAR(4), "ab  ", "x + '.'", "ab  .", True),
        (sa.Enum("b", "a", name="letters"), "b", "x > 'a'", True, True),
        (sa.Uuid(), uuid.UUID(int=1), "x[-14:]", "0-000000000001", True),
        (sa.SmallInteger(), 32767, "x * x * x", 32767**3, True),
        (sa.Numeric(30, 10), Decimal("1.5"), "x * x", Decimal("2.25"), True),
        (sa.DateTime(), datetime(2026, 1, 1, 23, 5), "hour(x)", 23, True),
        (sa.JSON(), {"a": 1}, "x['a']", 1, False),
        (sa.JSON(), None, "x is None", True, False),
        (sa.Float().with_variant(sa.REAL(), "postgresql"), 0.1, "x * 1", 0.1, False),
        (sa.BigInteger().with_variant(sa.Integer(), "sqlite"), 2**40, "x + 1", 2**40 + 1, True),
        (sa.DateTime(timezone=True), None, "x is None", True, True),
        (sa.REAL(), 0.1, "x * 1", 0.1, False),
        (sa.Enum(Colour), Colour.RED, "x == 'red'", True, False),
        (Reversed(), "ab", "x + ''", "ba", False),
    ],
)
def test_a_column_is_read_as_the_orm_loads_it_or_refused(session, kind, cell, source, value, translates):
    table = sa.Table("sa cells", sa.MetaData(), sa.Column("x", kind))
    table.create(session.connection())
    session.execute(table.insert().values(x=cell))
    if translates or session.bind.name == "sqlite":
        assert session.scalar(select(formula(source, table))) == value
    else:
        with pytest.raises(sql.Untranslatable):
            session.scalar(select(formula(source, table)))


def test_mistakes_are_named():
    with pytest.raises(sql.Untranslatable, match=r"(?s)no column `prise`.*did you mean `price`"):
        formula("prise * 2")
    with pytest.raises(sql.Untranslatable, match="no column `customer`"):
        formula("={customer.name}")
    with pytest.raises(TypeError, match="mapped class"):
        formula("price", Order())
    with pytest.raises(TypeError, match="that for `n` is none"):
        formula("n", columns={"n": sa.func.count()})
    with pytest.raises(sql.Untranslatable, match="not in mysql"):
        formula("price").compile(dialect=sa.dialects.registry.load("mysql.pymysql")())
    assert "price" in str(select(formula("price * 2")))


def test_a_model_declares_fields_and_its_objects_are_rows(session):
    assert sql.fields_of(Customer) == {"id": int, "name": str, "discount": float | None}
    attributes = ["price", "customer.name", "customer.orders.qty"]
    env = pickle.loads(pickle.dumps(exprlang.Environment(fields=sql.fields_of(Order, attributes))))
    assert not env.check("={customer.discount}").ok
    label = env.compile('={customer.name}&": "&SUM({customer.orders.qty})')
    rows = [exprlang.as_row(session.get(Order, each), attributes) for each in (1, 4)]
    assert list(label.evaluate_many(rows)) == ["Ada: 2000000001", ": 0"]
    with pytest.raises(ValueError, match="is a relation; list what"):
        sql.fields_of(Order, ["customer"])
    with pytest.raises(ValueError, match="did you mean `name`"):
        sql.fields_of(Order, ["customer.nane"])
