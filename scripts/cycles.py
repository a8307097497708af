"""Fails if the modules of a Rust crate import each other in a cycle. The arguments are `src` folders.

A module depends on each module whose items it names. A re-exported name counts for the module that defines
it, and tests are left out. This reads the text, so it does not see paths that a macro puts together.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A path from the crate's root, such as ("pool", "Instance").
RustPath = tuple[str, ...]

NOT_CODE = re.compile(
    r"""//[^\n]*                    # a comment
    | \bb?r(\#*)".*?"\1             # a raw string
    | "(?:\\.|[^"\\])*"             # a string
    | '(?:\\.|[^'\\])'              # a character
    | \(in\ [\w:]+\)                # the path in `pub(in ...)`
    """,
    re.VERBOSE | re.DOTALL,
)
INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{$.*?^\}$", re.MULTILINE | re.DOTALL)
USE = re.compile(r"\buse ([^;]+);")
EXPORT = re.compile(r"\bpub\S* use ([^;]+);")
QUALIFIED_NAME = re.compile(r"(?<![\w:$])\w+(?:::\w+)+")
INNERMOST_GROUP = re.compile(r"([\w:]*)\{([^{}]*)\}")


def flatten(tree: str) -> list[str]:
    """Turns `a::{self, b::{c, d}}` into `a`, `a::b::c` and `a::b::d`."""

    def items(text: str) -> list[str]:
        return [item.strip() for item in text.split(",") if item.strip()]

    while INNERMOST_GROUP.search(tree):
        tree = INNERMOST_GROUP.sub(lambda group: ",".join(group[1] + item for item in items(group[2])), tree)
    return [item.replace("::self", "") for item in items(tree)]


class Crate:
    def __init__(self, folder: Path) -> None:
        self.code: dict[RustPath, str] = {}
        for file in sorted(folder.rglob("*.rs")):
            module = file.relative_to(folder).with_suffix("").parts
            if module[-1] == "mod" or module in [("lib",), ("main",)]:
                module = module[:-1]
            if "tests" not in module:
                self.code[module] = INLINE_TESTS.sub("", NOT_CODE.sub("", file.read_text(encoding="utf-8")))
        self.imports = {module: list(self.read_imports(module)) for module in self.code}

    def read_imports(self, module: RustPath) -> Iterator[tuple[str, RustPath]]:
        """Each name that the module imports from this crate, with its path."""
        for tree in USE.findall(self.code[module]):
            for item in flatten(tree):
                written, _, alias = item.partition(" as ")
                if (path := self.absolute(module, written)) is not None:
                    yield alias or written.split("::")[-1], path

    def absolute(self, module: RustPath, written: str) -> RustPath | None:
        """None for a path that does not start at one of this crate's modules."""
        parts = tuple(written.split("::"))
        if parts[0] == "crate":
            return parts[1:]
        if parts[0] == "self":
            return module + parts[1:]
        if parts[0] == "super":
            levels = parts.count("super")
            return module[:-levels] + parts[levels:]
        return module + parts if module + parts[:1] in self.code else None

    def owner(self, path: RustPath, followed: tuple[RustPath, ...] = ()) -> RustPath:
        """The module that defines what `path` names."""
        length = max(length for length in range(len(path) + 1) if path[:length] in self.code)
        module, rest = path[:length], path[length:]
        for name, target in self.imports[module]:
            if rest[:1] == (name,) and name != "*" and target not in followed:
                return self.owner(target + rest[1:], (*followed, target))
        return module

    def dependencies(self, module: RustPath) -> set[RustPath]:
        code = self.code[module]
        body = USE.sub("", code)
        # A name that the module only re-exports is no dependency.
        words = set(re.findall(r"\w+", body))
        exported = {
            item.split()[-1].split("::")[-1] for tree in EXPORT.findall(code) for item in flatten(tree)
        }
        paths = [path for name, path in self.imports[module] if name in words or name not in exported]
        paths += filter(None, (self.absolute(module, name) for name in QUALIFIED_NAME.findall(body)))
        return {self.owner(path) for path in paths} - {module}


def main() -> int:
    status = 0
    for folder in sys.argv[1:]:
        crate = Crate(Path(folder))
        if () not in crate.code:
            sys.exit(f"{folder} has no lib.rs or main.rs")
        try:
            TopologicalSorter({module: crate.dependencies(module) for module in crate.code}).prepare()
        except CycleError as error:
            names = ("::".join(("crate", *module)) for module in reversed(error.args[1]))
            print(f"{folder}: modules import each other in a cycle: {' -> '.join(names)}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
