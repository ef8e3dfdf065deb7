"""Prints a JSON line for each seed from argv[1] up to argv[2]: a random program, and what it prints under CPython."""
import contextlib
import io
import json
import random
import re
import signal
import sys
import textwrap
import warnings

import grammar

WRONG_KIND = 0.02  # how often a hole gets a value of any kind, so that errors are compared too
VALUES = {"int", "float", "str", "ints", "tuple", "dict", "set", "iter"}


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.in_function = seed % 2 == 0
        self.simple = grammar.SIMPLE + (3 * grammar.ARRAYS if seed % 3 == 0 else [])

    def fill(self, template: str, depth: int, nesting: int = 0) -> str:
        return re.sub(r"\$([a-z]+)", lambda hole: self.hole(hole[1], depth, nesting), template)

    def hole(self, kind: str, depth: int, nesting: int) -> str:
        match kind:
            case "block":
                return indent("\n".join(self.statement(nesting + 1) for _ in range(self.random.randint(1, 2))))
            case "simple":
                return self.fill(self.random.choice(self.simple), 1)
            case "outer":
                return "nonlocal" if self.in_function else "global"
            case "state":
                return grammar.STATE
        if kind in VALUES and self.random.random() < WRONG_KIND:
            kind = "any"
        if kind not in grammar.LEAVES:
            return self.fill(self.random.choice(grammar.BRANCHES[kind]), depth)
        if kind in grammar.BRANCHES and depth > 0 and self.random.random() < 0.7:
            return self.fill(self.random.choice(grammar.BRANCHES[kind]), depth - 1)
        return self.random.choice(grammar.LEAVES[kind])

    def statement(self, nesting: int) -> str:
        if nesting < 2 and self.random.random() < 0.2:
            return self.fill(self.random.choice(grammar.COMPOUND), 1, nesting)
        return self.fill(self.random.choice(self.simple), self.random.randint(1, 3))

    def guarded_statement(self, number: int) -> str:
        """Each statement first prints its number, so that a difference can be traced to it."""
        while True:
            body = indent(f"print('#{number}')\n{self.statement(0)}")
            guarded = f"try:\n{body}\nexcept Exception as error:\n    print('!', type(error).__name__, '!', error)\n"
            with contextlib.suppress(SyntaxError):
                compile(self.program(guarded, ""), "program", "exec")
                return guarded

    def program(self, statements: str, prelude: str) -> str:
        body = f"{grammar.VARIABLES}{statements}print('#end')\nprint({grammar.STATE})\n"
        return prelude + (f"def main():\n{indent(body)}main()\n" if self.in_function else body)


def indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def run(source: str) -> str | None:
    """Returns None for a program that fails or runs long, as one that extends a list from itself can."""
    printed = io.StringIO()
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with contextlib.redirect_stdout(printed):
            exec(compile(source, "program", "exec"), sys.modules["program"].__dict__)
        return printed.getvalue()
    except (Exception, KeyboardInterrupt):
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def main() -> None:
    import resource

    import numpy  # noqa: F401 - loaded ahead of the timer

    warnings.simplefilter("ignore")
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        writer = Writer(seed)
        source = writer.program("".join(map(writer.guarded_statement, range(12))), grammar.PRELUDE)
        sys.modules["program"] = type(sys)("program")
        if (printed := run(source)) is not None:
            print(json.dumps({"Seed": seed, "Source": source, "Printed": printed}))


main()
