"""The outlook's models are named for their kind and their feature sets, such as `svr_stdp`."""

BASELINE = "last_year"
# The simplest first, since it wins a tie.
CANDIDATES = (
    *(BASELINE, "linear_p", "svr_p", "trees_p"),
    *("linear_stdp", "svr_stdp", "trees_stdp", "linear_single", "svr_single"),
)


def uses_network(model: str) -> bool:
    return model != BASELINE and not model.endswith("_p")


def stand_in(model: str) -> str:
    """What forecasts a case for which `model` lacks the history or the network."""
    kind, _, sets = model.partition("_")
    return f"{kind}_stdp" if sets == "single" else f"{kind}_p" if sets != "p" and sets.endswith("p") else BASELINE
