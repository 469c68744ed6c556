"""Running totals, shifts, ranks and moving averages."""

from tests.costs.heavy import Heavy

USUAL = {"RANKS": ([1, 2, 2], 1, "average"), "ROLLING_MEAN": ([1, 2, 3], 2, 1)}


def heavy(size, containers):
    def repeated(call):
        return "=" + "+".join([f"ROWS({call})"] * 200)

    return {
        "scattered moving averages": Heavy(repeated("ROLLING_MEAN(xs,3)"), {"xs": containers["scattered floats"]}),
        "moving average for each window": Heavy("=ROLLING_MEAN(xs,xs+1)", {"xs": containers["ints"][: size // 10]}),
        "ranks of long texts": Heavy(repeated("RANKS(xs)"), {"xs": containers["long texts"]}),
    }
