"""Seeded formulas over linked records, and the changes to a row that must not matter to them."""

import re

BEYOND = {
    "constants": {"Rates": [{"Net": 2}]},
    "formulas": {
        "first(xs)": "xs[0]",
        "larger(a, b)": "=IF({a.Tax}>{b.Tax}, a, b)",
        "total(xs)": "sum(x['Net'] for x in xs) * Rates[0]['Net']",
        "units(xs)": "=SUM({xs.Qty})",
    },
}
# `L` is a list of records, `R` a record and `V` a value. `@` binds a new record, which `$` names.
PYTHON = {
    "L": [
        *["Lines", "Lines", "Order['Lines']", "<R>.Parts", "[<R>, <R>]", "(<L> or [])", "(<L> + <L>)", "<L>[1:]"],
        *["sorted(<L>, key=lambda @: <V>)", "list(reversed(<L>))", "unique(<L>)", "flatten([<L>, <R>])"],
        *["[<R> for @ in <L> if <V>]", "[$ for _, @ in enumerate(<L>)]", "[$ for @, _ in zip(<L>, <L>)]"],
        *["[$ for _, *rest in [(<R>, <R>)] for @ in rest]", "(<L> if <V> else <L>)", "shift(<L>, 0)"],
    ],
    "R": [
        *["Order", "Customer", "Order['Customer']", "Order.Customer", "<L>[0]", "<L>[-1]", "<L>[n]", "(<R>, <R>)[1]"],
        *["max(<L>, key=lambda @: <V>)", "min(<R>, <R>, key=lambda @: <V>)", "coalesce(None, <R>)", "(<R> or {})"],
        *["(<R> if <V> else <R>)", "get(Order, 'Lines.0')", "get(<R>, 'None', <R>)", "dict(<R>)", "{'a': <R>}['a']"],
        *["Sales['2024']", "get(Sales, '2024')", "(<R> and <R>)", "first(<L>)", "larger(<R>, <R>)"],
    ],
    "V": [
        *["<R>['Net']", "<R>['Qty']", "<R>.Net", "<R>.Tax", "get(<R>, 'Net')", "<R>.get('Qty', 0)", "<R>[key]"] * 2,
        *["get(<R>, 'Parts.0.Net', 0)", "len(<L>)", "len(<R>)", "len(str(<R>))", "(<R> == <R>)", "(<R> is None)"],
        *["('Net' in <R>)", "sum(<V> for @ in <L>)", "sum(1 for _ in <R>)", "sum(len(k) for k in <R>)", "any(<L>)"],
        *["(<V> + <V>)", "(1 if <R> else 2)", "(1 if <L> else 2)", "(<L> == [])", "(sorted(<R>)[0] == 'Net')"],
        *["len(keys(<R>)[0])", "get(Sales, '2024.Net')", "sum(k == 'Net' for k in <R>)", "(<R> in <L>)"],
        *["total(<L>)", "units(<L>)", "Rates[0].Net", "sum($.Net * sum(1 for _ in $) for @ in <L>)"],
    ],
}
SHEET = {
    "L": [
        *["Lines", "Lines", "{Order.Lines}", "LET(@, <R>, {$.Parts})", "LET(@, <L>, FILTER($, {$.Qty}>1))"],
        *["LET(@, <L>, SORTBY($, {$.Net}))", "TAKE(<L>, 2)", "VSTACK(<L>, <R>)", "MAP(<L>, LAMBDA(@, <R>))"],
        *["IF(<V>, <L>, <L>)", "IFERROR(<L>, <L>)", "UNIQUE(<L>)", 'GET(<R>, "Parts")'],
    ],
    "R": [
        *["Order", "Customer", "{Order.Customer}", "{Lines.0}", "INDEX(<L>, 1)", "CHOOSE(n, <R>, <R>)", "{Sales.2024}"],
        *["LET(@, <L>, XLOOKUP(2, {$.Qty}, $, <R>))", "REDUCE(<R>, <L>, LAMBDA(a, @, IF(<V>>2, $, a)))"],
        *["SWITCH(<V>, 1, <R>, <R>)", "LAMBDA(@, <R>)(<R>)", "REDUCE(, <L>, LAMBDA(a, @, a))"],
        *['GET(Order, "Customer")', 'GET(<R>, "None", <R>)', 'GET(Sales, "2024")', "first(<L>)", "larger(<R>, <R>)"],
    ],
    "V": [
        *["LET(@, <R>, {$.Net})", "LET(@, <R>, $.Qty)", "LET(@, <L>, SUM({$.Tax}))", "SUM({Lines.Net})"] * 2,
        *["{Order.Lines.1.Net}", "ROWS(<L>)", "COUNTA(<L>)", "ISBLANK(<R>)", "(<V>+<V>)", "{Sales.2024.Net}"],
        *["REDUCE(0, <L>, LAMBDA(a, @, a+{$.Net}))", "LET(f, LAMBDA(@, {$.Net}), f(<R>)+f(<R>))"],
        *["SUM(BYROW(<L>, LAMBDA(@, SUM({$.Qty}))))", "SUM(MAP(Lines, Lines, LAMBDA(o, @, {o.Qty}*{$.Net})))"],
        *['GET(<R>, "Net")', "GET(<R>, key)", "total(<L>)", "units(<L>)", "SUM({Rates.Net})"],
    ],
}
STATEMENTS = [
    "x = <R>\nx['Net'] + <V>",
    "t = 0\nfor x in <L>:\n  if x.get('Qty'):\n    t += x['Net']\nt",
    "x = <R>\nif <V>:\n  x = <R>\nx.Net",
    "x = <R>\nt = []\nfor y in <L>:\n  t.append(x['Net'])\n  x = y\nt",
    "def f(x):\n  return x['Qty']\nf(<R>)",
    "def f():\n  return x['Net']\nx = <R>\nf()",
    "xs = [<R>, <R>]\ndel xs[0]\nxs[0]['Net']",
    "xs = [<R>]\nxs[0] = <R>\nxs[0]['Net']",
    "xs = [<R>]\nxs += <L>\nxs[-1]['Net']",
    "a, *b = <L>\na['Qty'] + b[0]['Net']",
    "f = <R>.get\nf('Net')",
    "if <V>:\n  Customer = <R>\nCustomer['Net']",
    "class C:\n  x = <R>\n  y = x['Net']\nC.y",
    "'{Net}'.format(**<R>)",
    "(x := <R>)['Net'] + x['Qty']",
    "x = <V>\nx",
    "f = field\nf('Order')['Tax'] + Order['Net']",
]


def write(chance, forms, template, depth=3, bound=()):
    name = f"v{len(bound)}"
    template = template.replace("@", name).replace("$", name)
    is_binding = name in template

    def fill(hole):
        # Only the holes that a binding surely covers may use it.
        before, after = template[: hole.start()], template[hole.end() :]
        sees = is_binding and (f"{name}: " in before or f"A({name}, " in before or after.startswith(f" for {name}"))
        sees = sees and not before.endswith("(") if forms is SHEET else sees
        inner = (*bound, name if sees else None)
        if hole[1] == "R" and any(inner) and chance.random() < 0.6:
            return chance.choice(list(filter(None, inner)))
        choices = forms[hole[1]] if depth > 0 else forms[hole[1]][:2]
        return write(chance, forms, chance.choice(choices), depth - chance.choice([1, 1, 2]), inner)

    return re.sub("<([LRV])>", fill, template)


def record(chance, depth=1):
    values = {key: chance.randrange(4) for key in ("Net", "Qty", "Tax", "Other")}
    return values | {"Parts": [record(chance, depth - 1) for _ in range(2 * (depth > 0))]}


def row(chance):
    def records():
        return [record(chance) for _ in range(chance.choice([2, 3, 3]))]

    order = record(chance) | {"Lines": records(), "Customer": record(chance)}
    linked = {"Order": order, "Customer": record(chance), "Lines": records(), "Sales": {"2024": record(chance)}}
    return linked | {"n": 1, "key": chance.choice(["Net", "Tax"])}


def disturbed(chance, value, paths, at=()):
    """With all that lies outside the paths changed, dropped or added to."""
    if at in paths:
        return value
    if isinstance(value, list):
        return [disturbed(chance, each, paths, at) for each in value]
    if not isinstance(value, dict):
        return value
    changed = {"Added": 1} if chance.random() < 0.5 else {}
    for key, item in value.items():
        if any(path[: len(at) + 1] == (*at, key) for path in paths):
            changed[key] = disturbed(chance, item, paths, (*at, key))
        elif chance.random() < 0.5:
            changed[key] = chance.randrange(10, 99)
    return changed


def renamed(value, path, new):
    if isinstance(value, list):
        return [renamed(each, path, new) for each in value]
    if len(path) == 1:
        return {new if key == path[0] else key: item for key, item in value.items()}
    return {key: renamed(item, path[1:], new) if key == path[0] else item for key, item in value.items()}
