"""The methods of str and the three ways to format: answers and messages are compared."""
TEXTS = ["", " ", "a", "a,b,,c", "  two  words\t\n", "Title Case", "UPPER 1", "12", "x_1", "-7", "it's 5°", "l1\nl2\r\n\nl3"]


def show(action, *args, **keywords):
    try:
        print(args, repr(action(*args, **keywords)))
    except Exception as error:
        print(args, type(error).__name__, error)


for text in TEXTS:
    for name in ("lower upper title capitalize swapcase casefold isalpha isalnum isdigit isdecimal isnumeric islower "
                 "isupper istitle isidentifier isspace isascii strip lstrip rstrip split rsplit splitlines").split():
        show(getattr(text, name))
for text in TEXTS + ["αβγ,βα"]:
    for part in ("", "a", ",", " ", "β", "ab ,"):
        for name in "split rsplit partition rpartition strip lstrip rstrip removeprefix removesuffix join".split():
            show(getattr(text, name), part)
        for name in "find rfind index count startswith endswith".split():
            for window in ((), (1,), (-2,), (1, 3), (9,), (None, -1), (3, 1)):
                show(getattr(text, name), part, *window)
        show(text.replace, part, "<>")
        show(text.replace, part, "", 1)
    for limit in (0, 1, 2):
        print(text.split(None, limit), text.rsplit(maxsplit=limit), text.split(",", limit), text.rsplit(",", limit))
    for width in (-1, 3, 6, 7):
        print([text.center(width, "*"), text.ljust(width), text.rjust(width, "→"), text.zfill(width)])
    print(text.splitlines(True), text.endswith(("c", "2")), len(text), list(text), text[::-1], ascii(text), text * 2)
for low, high in ("ÀÞ", "àÿ", "ΑΡ", "ΤΩ", "αρ", "σω", "Ая"):
    for code in range(ord(low), ord(high) + 1):
        text = chr(code) * 2
        print(text.upper(), text.lower(), text.title(), text.casefold(), text.capitalize(), text.swapcase(),
              text.isalpha(), text.isupper(), text.islower(), text.istitle(), text.isnumeric(), text.isidentifier())
show(",".join, [1])
show(",".join, 1)


class Joint:
    angle = 0.5
    limits = {"low": -1, 0: "zero"}

    def __repr__(self):
        return "Joint()"

    def __str__(self):
        return "a joint"


joint, width, name = Joint(), 8, "é"
print(f"{joint} {joint!r} {joint!s:>10} {name!a} {joint.angle:{width}.{width - 6}f} {width=} {{}} {True} {True:d} {None}")
print(f"{1234567.891:,.2f} {0.1 + 0.2} {1e16} {1e-5:g} {255:#06x} {0.256:.1%} {-3:+} {'a':-^5} {[1.0, 'a']} {f'{width}'}", f"")
for template in ("{} {}", "{1} {0}", "{0.angle:.2f}", "{0.limits[low]} {0.limits[0]}", "{k!r:>{w}}", "{} {0}", "{0} {}", "{2}",
                 "{nope}", "{", "}", "{{{1}}}", "{0:5}", "{1:{w}}", "{1:{w:{w}}}", "{0!x}", "{0.}", "{1:q}"):
    show(template.format, joint, 2.5, k="key", w=7)
print("{a}".format_map({"a": 1}), format(0.5, ".3e"), format(joint))
for template, operand in (("%s %r", (joint, joint)), ("%5.2f%%", 1.234), ("%d", 2.9), ("%(a)s %(b)03d", {"a": 1, "b": 2}),
                          ("%*d|%-4s|", (4, 1, "x")), ("%s", [1, 2]), ("%s", ((1, 2),)), ("%s", (1, 2)), ("%s %s", 1),
                          ("%d", "a"), ("%x", 1.0), ("%f", None), ("%c%c", (65, "b")), ("%(a)s", 1), ("plain", {}), ("%", 1)):
    show(lambda template, operand: template % operand, template, operand)
print(1, 2, sep="", end="|")
print(None, ..., NotImplemented, int, len, sep=None, flush=True)
