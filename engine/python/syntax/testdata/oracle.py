"""Answers, for each source on stdin (a JSON string to a line), with CPython's tree in the form of dump_test.go.

The line `null` asks for the top-level statements of CPython's own library instead.
"""
import ast
import json
import pathlib
import struct
import sys
import warnings

# Errors that the compiler finds from scopes, and that Parse leaves to it.
SCOPE_ERRORS = ("global", "nonlocal", "assignment expression", "comprehension inner loop")
FIELDS = {
    ast.FunctionDef: "name args body decorator_list returns",
    ast.ClassDef: "name bases keywords body decorator_list",
    ast.ImportFrom: "module names",
    ast.Constant: "value",
    ast.comprehension: "target iter ifs",
    ast.arguments: "posonlyargs args vararg kwonlyargs kwarg",
    ast.arg: "arg annotation default",
}
SYMBOLS = dict(zip(
    "Add Sub Mult MatMult Div Mod Pow FloorDiv LShift RShift BitOr BitXor BitAnd Invert Not UAdd USub And Or "
    "Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn".split(), range(99)))
NAMES = {"Expr": "ExprStmt", "match_case": "MatchCase", "withitem": "WithItem"}


def dump(node, lines, placed=True):
    if node is None or node == [] or node == "":
        return "-"
    if isinstance(node, list):
        return "[" + " ".join(dump(item, lines, placed) for item in node) + "]"
    if isinstance(node, str):
        return "s" + node.encode().hex()
    if isinstance(node, float):
        return "f" + struct.pack(">d", node).hex()
    if not isinstance(node, ast.AST):
        return str(node).lower()
    name = type(node).__name__
    if name in SYMBOLS:
        return str(SYMBOLS[name])
    prepare(node)
    name = NAMES.get(name, name[0].upper() + name[1:])
    if placed and hasattr(node, "lineno"):
        name += f"@{node.lineno}:{len(lines[node.lineno - 1][:node.col_offset].decode()) + 1}"
    fields = FIELDS.get(type(node), " ".join(node._fields)).split()
    values = [getattr(node, field, None) for field in fields if field not in ("ctx", "type_comment")]
    placed = placed and not isinstance(node, ast.JoinedStr)
    return name + "(" + " ".join(dump(value, lines, placed) for value in values) + ")"


def prepare(node):
    if isinstance(node, ast.arguments):
        pairs = zip(reversed(node.posonlyargs + node.args), reversed(node.defaults))
        for arg, default in [*pairs, *zip(node.kwonlyargs, node.kw_defaults)]:
            arg.default = default
    elif isinstance(node, ast.AnnAssign):
        node.simple = bool(node.simple)
    elif isinstance(node, ast.FormattedValue):
        node.conversion = max(node.conversion, 0)
    elif isinstance(node, ast.JoinedStr):
        node.values = [value for value in node.values if getattr(value, "value", None) != ""]


def answer(source):
    source = source.removeprefix("\ufeff")
    try:
        tree = ast.parse(source)
        try:
            compile(source, "program", "exec", dont_inherit=True)
        except SyntaxError as error:
            if any(word in error.msg for word in SCOPE_ERRORS):
                return {"ScopeError": True}
            raise
        return {"Tree": dump(tree.body, source.encode().splitlines())}
    except (SyntaxError, ValueError, RecursionError, MemoryError, SystemError) as error:
        return {"Error": str(error) or "too complex"}


def library():
    statements = []
    for path in sorted(pathlib.Path(ast.__file__).parent.rglob("*.py")):
        if "site-packages" in path.parts:
            continue
        try:
            lines = path.read_text().split("\n")
            body = ast.parse("\n".join(lines)).body
        except (SyntaxError, ValueError):
            continue
        for node in body:
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            statements.append("\n".join(lines[first - 1:node.end_lineno]) + "\n")
    return {"Statements": statements}


warnings.simplefilter("ignore")
sys.setrecursionlimit(5000)
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps(library() if request is None else answer(request)), flush=True)
