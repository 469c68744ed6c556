import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exprlang import Limits
from exprlang._bridge.json import codec
from tests.wire.samples import AWKWARD

SCALARS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.decimals(allow_nan=False, places=3)),
    *(st.text(st.sampled_from('a$"\\\n[é\ud83d\ude00')), st.dates(), st.datetimes(), st.times(), st.timedeltas()),
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(SCALARS, inner), max_leaves=12
)


def assert_survives(value):
    line = codec.dumps(value, Limits())
    assert len(line.splitlines()) == 1
    assert repr(codec.loads(line, Limits())) == repr(value)


@pytest.mark.parametrize("index", range(len(AWKWARD)))
def test_awkward_values_survive(index):
    assert_survives(AWKWARD[index])


@settings(derandomize=True, deadline=None, database=None)
@given(VALUES)
def test_any_value_survives(value):
    assert_survives(value)


def test_shared_parts_are_refused_before_they_are_written_out():
    with pytest.raises(codec.TooLarge):
        codec.dumps([["x" * 10**5] * 10**5] * 10**5, Limits())


def test_only_real_containers_count():
    assert_survives("[" * (codec.VALUE_CONTAINERS + 1))
    with pytest.raises(codec.TooLarge):
        codec.check_size(b"[" + b"[]," * codec.VALUE_CONTAINERS + b"0]")


def test_the_shortcut_for_flat_rows_writes_the_same_bytes_or_declines():
    dump = codec.flat_dumper(["a", "absent", 'é"'], Limits())
    rows = [{"a": value, 'é"': 1} for value in (*AWKWARD, 'say "a"\n', -(2**64) + 1, 1.5, None)]
    lines = [dump(row | {"unmentioned": object()}) for row in rows]
    assert all(lines[-4:])
    assert all(line in (None, codec.dumps(row, Limits())) for line, row in zip(lines, rows, strict=True))
    assert [dump({"a": value}) for value in (object(), [1], 2**64, "x" * 64)] == [None] * 4
    assert codec.flat_dumper(["$int"], Limits())({"$int": "1"}) is None
