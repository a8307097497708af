"""Prints the licences of all that is built into the binary and its bundled plugins: `ROOT HOST-TUPLE`."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

NOTICE = re.compile(r"(licen[cs]e|copying|notice|unlicense|copyright)", re.IGNORECASE)

DATA = """\
The table of place names is derived from GeoNames (https://www.geonames.org/), under CC BY 4.0,
from Natural Earth (https://www.naturalearthdata.com/), which is in the public domain, and from data of
the Philippine Statistics Authority, NAMRIA and OCHA, under CC BY 3.0 IGO.
The data that the injection guard's weights were learnt from is credited in docs/injection-guard.md.
"""


def linked_packages(root: str, host: str) -> list[dict[str, Any]]:
    """Other people's crates that the workspace's own reach, leaving out those for tests and build scripts."""
    command = ["cargo", "metadata", "--locked", "--format-version=1"]
    command += [f"--filter-platform={target}" for target in (host, "wasm32-unknown-unknown")]
    metadata = json.loads(subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout)
    dependencies = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    reached: set[str] = set()
    waiting = list(metadata["workspace_members"])
    while waiting:
        if (package := waiting.pop()) not in reached:
            reached.add(package)
            waiting += [
                dependency["pkg"]
                for dependency in dependencies[package]
                if any(kind["kind"] is None for kind in dependency["dep_kinds"])
            ]
    return [package for package in metadata["packages"] if package["id"] in reached and package["source"]]


def main(root: str, host: str) -> None:
    users: dict[str, list[str]] = defaultdict(list)
    print(DATA)
    for package in linked_packages(root, host):
        name = f"{package['name']} {package['version']}"
        print(f"{name}: {package['license'] or 'see below'} {package['repository'] or ''}".rstrip())
        for file in sorted(Path(package["manifest_path"]).parent.rglob("*")):
            if file.is_file() and NOTICE.match(file.name) and file.suffix != ".rs":
                users[file.read_text(encoding="utf-8", errors="replace").strip()].append(name)
    for text, names in users.items():
        print(f"\n{'=' * 80}\n{', '.join(dict.fromkeys(names))}\n\n{text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
