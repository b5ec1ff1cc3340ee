"""A digest of a task, its data and the code that runs it, the same in every process."""

import hashlib
import pickle
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import numpy as np

_PACKAGE = Path(__file__).parents[1]


def fingerprint(task: object) -> str:
    """Equal for two tasks only if they hold equal data and would run the same code."""
    digest = hashlib.sha256()
    _CanonicalPickler(SimpleNamespace(write=digest.update), pickle.HIGHEST_PROTOCOL).dump(task)
    # A file edited since this process began may or may not be what it runs, so both versions count.
    digest.update(code_at_start() + _code_now())
    return digest.hexdigest()[:32]


@cache
def code_at_start() -> bytes:
    """A digest of the code as it was when first asked for."""
    return _code_now()


def _code_now() -> bytes:
    """This package and the user's own modules by their source, libraries by their versions."""
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    loaded = {getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]}
    users = [
        Path(file)
        for file in sorted(filter(None, loaded))
        if not file.startswith((*libraries, str(_PACKAGE))) and Path(file).is_file()
    ]
    versions = sorted(
        path.name for folder in libraries for path in Path(folder).glob("*.dist-info")
    )
    sources = [file.read_bytes() for file in (*sorted(_PACKAGE.rglob("*.py")), *users)]
    return hashlib.sha256(b"\0".join([*sources, repr((sys.version, versions)).encode()])).digest()


class _CanonicalPickler(cloudpickle.Pickler):
    """Hides what differs between processes: the order of sets, and which values are shared."""

    def persistent_id(self, item: object) -> object:
        if type(item) is str:
            return b"text " + item.encode(errors="surrogatepass")
        if isinstance(item, np.dtype):
            return f"dtype {item!r}".encode()
        if isinstance(item, set | frozenset) and all(type(member) is str for member in item):
            return f"set {sorted(item)}".encode()
        return None
