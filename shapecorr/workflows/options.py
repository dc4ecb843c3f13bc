"""Checks of options that several workflows take."""

from collections.abc import Collection
from numbers import Integral

from shapecorr.errors import InputError


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} '{value}' is unknown. Choose from: {', '.join(choices)}.")


def check_seed(seed: int) -> None:
    if not (isinstance(seed, Integral) and 0 <= seed < 2**63):
        raise InputError(f"seed must be a whole number from 0, not {seed!r}.")
