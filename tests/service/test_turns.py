import asyncio
import random

import pytest

from escalate import SandboxBusy
from escalate._sandboxes.cancellation import Cancellation, Cancelled
from escalate._service.turns import NoPlace, Turns


async def request(turns, slices, on_slice, *, size=0, cancellation=None):
    with turns.ticket(size, cancellation or Cancellation()) as ticket:
        await ticket.begin()
        for left in reversed(range(slices)):
            on_slice()
            await asyncio.sleep(0)
            if left:
                try:
                    await ticket.go_on()
                except NoPlace:
                    await ticket.begin()


def test_the_least_served_goes_first_and_then_the_oldest():
    async def order():
        turns, found = Turns(1, 60), []
        await asyncio.gather(*(request(turns, count, lambda name=name: found.append(name)) for name, count in jobs))
        return "".join(found)

    jobs = [("a", 60), ("b", 60), ("c", 5)]
    found = asyncio.run(order())
    assert found.rindex("c") < 20
    assert found.endswith("a" * 40 + "b" * 50)


@pytest.mark.parametrize("seed", range(20))
def test_no_core_is_shared_or_lost_whatever_ends_the_requests(seed):
    async def storm():
        chance, turns = random.Random(seed), Turns(2, 0.002 if seed % 2 else 60)
        cancellations, tasks = [Cancellation() for _ in range(60)], []

        def on_slice():
            assert (turns.light.taken <= 2, turns.heavy.taken <= 2, turns.places.taken <= 16) == (True,) * 3
            if chance.random() < 0.03:
                chance.choice([*tasks, *cancellations]).cancel()

        for each in cancellations:
            size = chance.choice([10, 10**6])
            tasks.append(
                asyncio.create_task(request(turns, chance.randrange(1, 30), on_slice, size=size, cancellation=each))
            )
        endings = {type(each) for each in await asyncio.gather(*tasks, return_exceptions=True)}
        assert endings <= {type(None), Cancelled, asyncio.CancelledError, SandboxBusy}
        assert [(lane.taken, lane.waiting) for lane in (turns.light, turns.heavy, turns.places)] == [(0, 0)] * 3

    asyncio.run(storm())
