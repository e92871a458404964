"""Hooks that run before a worker's memory is captured and after it is restored."""

import atexit
import gc
import random

_initial_random_state: object = None


def reseed_random() -> None:
    """Every worker starts from the same memory, so each needs a new seed."""
    global _initial_random_state
    random.seed()
    _initial_random_state = random.getstate()


def prepare_capture() -> bool:
    """Return False if `setup` seeded or used `random`: reseeding would then change what it set up."""
    # The exit handlers registered so far belong to no run, but every run's exit would call them.
    atexit._clear()
    # Later collections then visit only the objects of a run.
    gc.freeze()
    return random.getstate() == _initial_random_state
