"""Keeps a screen that is open all night from holding memory that it no longer needs."""

import gc

from rich.cells import cached_cell_len

M_ARENA_MAX = -8


def tune_after_first_frame() -> None:
    """Once the first frame is drawn."""
    gc.set_threshold(700)  # the usual again, as each drawn line leaves a cycle
    _ask_glibc("mallopt", M_ARENA_MAX, 1)  # one thread runs at a time, so a heap for each is waste


def release_unused() -> None:
    cached_cell_len.cache_clear()  # Rich keeps thousands of lines that have scrolled by
    gc.collect()
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(name: str, *args: int) -> None:
    import ctypes

    if function := getattr(ctypes.CDLL(None), name, None):
        function(*args)
