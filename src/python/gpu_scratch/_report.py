"""What moved, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ObjectReport:
    """A local array, or another object that the compiler had left in local memory."""

    name: str
    bytes: int | None
    #: `registers`, `shared`, `slab`, `split`, `constant`, `argument` or `memory`.
    home: str
    #: A stable word for the kind of reason.
    code: str
    reason: str
    advice: str | None

    @property
    def moved(self) -> bool:
        return self.home != "memory"

    def __str__(self) -> str:
        size = "sized at run time" if self.bytes is None else f"{self.bytes} B"
        verdict = f"moved to {self.home}" if self.moved else "stays in local memory"
        return f"{self.name} ({size}) {verdict}: {self.reason}" + (f"\n    help: {self.advice}" if self.advice else "")


@dataclass(frozen=True)
class FunctionReport:
    """A kernel or device function that had objects in local memory."""

    #: Demangled.
    name: str
    symbol: str
    is_kernel: bool
    objects: tuple[ObjectReport, ...]

    def __str__(self) -> str:
        return "\n  ".join([f"{'kernel' if self.is_kernel else 'function'} {self.name}", *map(str, self.objects)])


@dataclass(frozen=True, repr=False)
class Report:
    """Print it, or iterate over its functions."""

    functions: tuple[FunctionReport, ...] = ()
    warnings: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[FunctionReport]:
        return iter(self.functions)

    def __len__(self) -> int:
        return len(self.functions)

    def __repr__(self) -> str:
        lines = [*map(str, self.functions), *(f"warning: {warning}" for warning in self.warnings)]
        return "\n".join(lines) or "no kernel had an object in local memory"


def from_json(data: dict[str, Any]) -> Report:
    """Takes what `_native.optimize` gives."""

    def read(name: str, function: dict[str, Any]) -> FunctionReport:
        keys = ObjectReport.__annotations__
        objects = tuple(ObjectReport(**{key: fields[key] for key in keys}) for fields in function["objects"])
        return FunctionReport(name, function["name"], function["is_kernel"], objects)

    return Report(tuple(read(*function) for function in data["functions"]), tuple(data["warnings"]))
