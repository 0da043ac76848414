"""Usage: distributions.py SOURCE_DIR SDIST WHEEL

Checks what the two files hold. Run it where only the wheel and its dependencies are installed.
"""

import subprocess
import sys
import tarfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

from batchmm import _native

MOST_WHEEL_BYTES = 4 << 20
# OpenMP's runtime comes with the compiler.
SYSTEM_LIBRARIES = {"ld-linux-x86-64", "libc", "libgcc_s", "libgomp", "libm", "libomp", "libstdc++"}


def files_in(folder: Path) -> set[str]:
    listing = subprocess.check_output(["git", "-C", folder, "ls-files"], text=True)
    return set(listing.splitlines())


def check_sdist(sdist: Path, source: Path) -> None:
    with tarfile.open(sdist) as archive:
        held = {member.name.partition("/")[2] for member in archive if member.isfile()}
    strays = held - files_in(source) - {"PKG-INFO"}
    assert not strays, f"the sdist holds files that are not sources: {sorted(strays)}"


def check_wheel(wheel: Path, source: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if not name.endswith("/")}
    assert any(name.endswith("/LICENSE") for name in held), "the wheel has no licence"
    package = {name.removeprefix("batchmm/") for name in held if ".dist-info/" not in name}
    wanted = files_in(source / "python/batchmm") | {"py.typed", "_native.pyi"}
    wanted.add(Path(_native.__file__).name)
    assert package == wanted, f"the wheel lacks {wanted - package}, and adds {package - wanted}"
    size = wheel.stat().st_size
    assert size <= MOST_WHEEL_BYTES, f"the wheel has grown to {size} bytes"
    print(f"{wheel.name}: {size / 2**20:.1f} MiB")


def check_dependencies() -> None:
    for optional in ("torch", "ml_dtypes"):
        assert find_spec(optional) is None, f"{optional} was installed, but is optional"
    dynamic = subprocess.check_output(["readelf", "--dynamic", _native.__file__], text=True)
    needed = {
        line.partition("[")[2].partition(".so")[0]
        for line in dynamic.splitlines()
        if "(NEEDED)" in line
    }
    assert needed and needed <= SYSTEM_LIBRARIES, f"the module links {sorted(needed)}"


if __name__ == "__main__":
    source, sdist, wheel = map(Path, sys.argv[1:])
    check_sdist(sdist, source)
    check_wheel(wheel, source)
    check_dependencies()
