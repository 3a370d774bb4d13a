"""A number as a user types it, in a flag, a rule or a metric's name."""

from fourfold.errors import InputError


def parse_number(text: str) -> float:
    """90% is 0.9."""
    try:
        number = float(text.strip().replace("%", "e-2"))
    except ValueError:
        number = float("nan")
    if number != number:
        raise InputError(f"{text.strip()!r} is not a number. Write it like 0.9 or 90%.")
    return number
