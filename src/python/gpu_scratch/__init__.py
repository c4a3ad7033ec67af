"""Moves the local arrays of CUDA kernels into faster memory.

`enable()` covers the kernels that CuPy and numba-cuda compile from then on, and `report()` says what moved and why.
`optimize()` serves any other source of PTX.
"""

from ._native import Denied, Error, __version__

__all__ = [
    "Denied",
    "Error",
    "FunctionReport",
    "ObjectReport",
    "Optimized",
    "Report",
    "ScratchWarning",
    "__version__",
    "disable",
    "enable",
    "optimize",
    "report",
]

# The compiler launcher starts several times for each source file, and needs none of these, nor `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._optimize import Optimized, optimize
    from ._report import FunctionReport, ObjectReport, Report
    from ._session import ScratchWarning, report
    from ._switch import disable, enable
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _optimize, _report, _session, _switch

        return next(getattr(part, name) for part in (_optimize, _report, _session, _switch) if hasattr(part, name))

    def __dir__() -> list[str]:
        return __all__
