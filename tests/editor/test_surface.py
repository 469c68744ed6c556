"""What pages may rely on. A release may add to these lists, and never takes from them."""

import re
from importlib.resources import files

import escalate

MEMBERS = """analysis check checkValidity declared disabled endpoint focus form headers insert labels name placeholder
    point quiet readOnly reportValidity required select syntax transport validationMessage validity value
    willValidate"""
ATTRIBUTES = """aria-describedby aria-label aria-labelledby disabled endpoint id name placeholder quiet readonly
    required returns syntax value"""
VARIABLES = "accent background border color constant error font keyword min-height popup quiet selection text warning"
ROUTES = "/check /complete /editor.js /functions /licences.txt /signature"


def test_the_elements_members_and_attributes(visit):
    form = visit()
    members = form.run("Object.getOwnPropertyNames(fee.constructor.prototype)")
    assert sorted(each for each in members if not each.endswith(("Callback", "constructor"))) == MEMBERS.split()
    assert sorted(form.run("fee.constructor.observedAttributes")) == ATTRIBUTES.split()


def test_the_css_variables():
    module = (files("escalate._service.editor") / "static/editor.js").read_text("utf-8")
    assert sorted(set(re.findall(r"--exprlang-([a-z-]+)", module))) == VARIABLES.split()


def test_the_routes_of_the_authoring_app():
    assert sorted(route.path for route in escalate.authoring_app(print).routes) == ROUTES.split()
