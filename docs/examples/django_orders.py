"""A formula field in Django, computed in the query and stored on write."""

import django
from django.conf import settings
from django.db import connection, models

import exprlang
from exprlang import sql

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
django.setup()

FIELDS = exprlang.FieldSet({"net": "=ROUND(price*qty, 2)", "gross": "=ROUND(net*1.19, 2)"})


class Order(models.Model):
    price = models.FloatField()
    qty = models.IntegerField(null=True)
    stored_gross = models.FloatField(null=True, db_index=True)

    class Meta:
        app_label = "shop"

    def save(self, **options):
        gross = FIELDS.evaluate(exprlang.as_row(self, ["price", "qty"]), return_errors=True)["gross"]
        self.stored_gross = None if isinstance(gross, exprlang.FormulaError) else gross
        super().save(**options)


with connection.schema_editor() as editor:
    editor.create_model(Order)
for price, qty in (2.675, 1), (80.0, 2), (9.5, None), (60.0, 3):
    Order.objects.create(price=price, qty=qty)

gross = sql.for_django(FIELDS.formulas["gross"], fields=FIELDS)
page = Order.objects.annotate(gross=gross).filter(gross__gt=100).order_by("-gross", "id")[:50]
print([(order.id, order.gross, order.stored_gross) for order in page])

Order.objects.update(stored_gross=gross)  # After the formula has changed.
