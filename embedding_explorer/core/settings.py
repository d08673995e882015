"""Dataclass fields that describe themselves, so forms and command options can be made from them."""

import dataclasses
import math
import numbers
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.wording import quoted


@dataclass(frozen=True)
class Setting:
    label: str
    help: str
    kind: type
    low: float = 0
    high: float = math.inf
    choices: dict[str, str] | None = None  # value → the name that the window shows

    def checked(self, value: Any) -> Any:
        if self.choices is not None:
            require_one_of(self.label, value, self.choices)
        elif self.kind in (int, float):
            number = numbers.Integral if self.kind is int else numbers.Real
            if not isinstance(value, number) or not self.low <= float(value) <= self.high:
                noun = "a whole number" if self.kind is int else "a number"
                raise UserError(
                    f"{self.label} must be {noun} from {self.low:,} to {self.high:,}, not {value}."
                )
        return self.kind(value)


def setting(default: Any, description: Setting) -> Any:
    return dataclasses.field(default=default, metadata={"setting": description})


def choice(default: str | None, label: str, help: str, choices: dict[str, str]) -> Any:
    return setting(default, Setting(label, help, str, choices=choices))


def switch(label: str, help: str) -> Any:
    return setting(False, Setting(label, help, bool))


def described(owner: Any) -> dict[str, Setting]:
    """The self-describing fields of a dataclass or its instance, by name."""
    return {field.name: field.metadata["setting"] for field in dataclasses.fields(owner) if field.metadata}


def validate(instance: Any) -> None:
    """Check every described field of a frozen dataclass. `None` means "choose for me"."""
    for name, description in described(instance).items():
        if (value := getattr(instance, name)) is not None:
            object.__setattr__(instance, name, description.checked(value))


def require_one_of(what: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f"{what} must be one of {', '.join(choices)}, not {quoted(str(value))}.")
