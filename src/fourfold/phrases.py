"""Sentences for readers: English strings that remember their template, to be translated later."""

from collections.abc import Iterable
from typing import Any


class Phrase(str):
    template: str
    plural: str | None
    values: dict[str, Any]


def _phrase(text: str, template: str, plural: str | None, values: dict[str, Any]) -> Phrase:
    phrase = Phrase(text.format(**values))
    phrase.template, phrase.plural, phrase.values = template, plural, values
    return phrase


def say(template: str, /, **values: Any) -> Phrase:
    """Fill a `str.format` template. Users' text goes in `values`, never in the template."""
    return _phrase(template, template, None, values)


def say_count(singular: str, plural: str, count: int, /, **values: Any) -> Phrase:
    """Like `say`, for wording that depends on `{count}`."""
    return _phrase(singular if count == 1 else plural, singular, plural, values | {"count": count})


def plain(text: str | None) -> str | None:
    """A phrase as a bare string, for data that leaves the library."""
    return text and str(text)


def joined(parts: Iterable[str], separator: str = ", ") -> Phrase:
    values = {f"part{index}": part for index, part in enumerate(parts)}
    return say(separator.join(f"{{{name}}}" for name in values), **values)


def some_of(labels: Iterable[str], most: int = 5) -> Phrase:
    """Users' labels in quotes, cut short where there are many."""
    labels = list(labels)
    shown = joined(f"'{label}'" for label in labels[:most])
    if len(labels) <= most:
        return shown
    return say("{labels} and {more:,} more", labels=shown, more=len(labels) - most)
