"""Decides which columns of text such as 9:30 are read as times or durations. To most formulas they stay text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from escalate._tables.errors import quoted
from escalate._tables.reading.forms import CLOCK, Kind
from escalate._tables.reading.tally import Tally
from escalate._tables.reading.verdicts import Verdict, family_of, judge_text
from exprlang._bridge.analysis import Purpose, Use

_NEED_VALUES = {Purpose.AGGREGATED, Purpose.ARITHMETIC, Purpose.TIME}
_PREFER_VALUES = {Purpose.ORDERED, Purpose.COMPARED}


def judge_times(tallies: Mapping[str, Tally | None], uses: Mapping[str, Sequence[Use]]) -> dict[str, Verdict]:
    """Columns that meet in a formula are read alike, or a time would be compared with text.

    `tallies` has the columns that formulas read, with None for one that is text by an option.
    """
    times = {name: tally for name, tally in tallies.items() if tally and _holds_times(tally)}
    verdicts, pending = {}, dict.fromkeys(times)
    while pending:
        group, met = [pending.popitem()[0]], set()
        for name in group:
            met |= {use.other for use in uses.get(name, ()) if use.other}
            group += [other for other in met if pending.pop(other, False) is None]
        meets_text = any(_is_text(tallies[other]) for other in met.intersection(tallies).difference(times))
        of_group = [use for name in group for use in uses.get(name, ())]
        purposes, as_text = {use.purpose for use in of_group}, next((use for use in of_group if use.is_as_text), None)
        has_strays = any(times[name].forms[CLOCK] < times[name].filled for name in group)
        if as_text and purposes & _NEED_VALUES:
            for name in group:
                caution = f"the times in column {quoted(name)} stay text, as {as_text.source.label} takes them for text"
                verdicts[name] = replace(judge_text(name, times[name]), caution=caution)
        elif not (as_text or meets_text) and (
            purposes & _NEED_VALUES
            or (purposes & _PREFER_VALUES and Purpose.MAYBE_TEXT not in purposes and not has_strays)
        ):
            are_durations = Purpose.ARITHMETIC in purposes or any(times[name].has_durations for name in group)
            verdicts |= dict.fromkeys(group, Verdict(Kind.DURATION if are_durations else Kind.TIME))
    return verdicts


def _holds_times(tally: Tally) -> bool:
    return not tally.has_native_cells and 2 * tally.forms[CLOCK] >= tally.filled and _is_text(tally)


def _is_text(tally: Tally | None) -> bool:
    return tally is None or (family_of(tally) is Kind.TEXT and tally.filled > 0)
