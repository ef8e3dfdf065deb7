"""Prints seeded cases with CPython's answers, as JSON: [operation, value, text, answer]."""
import json
import random
import string
import sys

random.seed(1)
pick = random.choice


def maybe(options, chance=0.3):
    return pick(options) if random.random() < chance else ""


def a_float():
    special = [0.0, -0.0, float("inf"), -float("inf"), float("nan"), 1e16, 1e15, 1e-4, 1e-5, 5e-324, 1.7e308, 999.9996]
    scaled = random.uniform(-1, 1) * 10.0 ** random.randint(-20, 20)
    return pick([pick(special), scaled, random.randint(-9999, 9999) / pick([1, 2, 8, 100, 1000])])


def an_int():
    return pick([0, 65, 233, -2**63, 2**63 - 1, random.randint(-2000, 2000), random.randint(-10**12, 10**12)])


def a_text(pieces, most=6):
    return "".join(random.choices(pieces, k=random.randint(0, most)))


def a_string():
    return a_text("ab'\"\\\n\t\x00\x7f\xa0é\u200b\u0378€😀\U000e0001 ")


def a_spec():
    parts = [maybe(["<", ">", "^", "=", "*<", "0>", "0=", "é^", "x="]), maybe("+- "), maybe("z", 0.1), maybe("#", 0.2)]
    parts += [maybe("0"), maybe(["1", "4", "8", "9", "12", "25"], 0.6), maybe([",", "_", ",", "_", ",_", ",,"])]
    parts += [maybe([".0", ".1", ".2", ".3", ".6", ".17", ".30", "."], 0.4), maybe("bcdoxXneEfFgG%sqé", 0.7)]
    return "".join(parts)


def a_directive(verbs):
    return "a%%%" + a_text("-+ #0", 3) + maybe(["3", "12"], 0.6) + maybe([".", ".0", ".2", ".9"]) + pick(verbs) + "%%"


def fields(template):
    text = ""
    for literal, name, spec, conversion in string.Formatter().parse(template):
        text += literal
        if name is not None:
            if conversion not in (None, "s", "r", "a"):
                raise ValueError(f"Unknown conversion specifier {conversion}")
            text += f"<{name}|{conversion or ''}|{spec}>"
    return text


def a_numeral():
    return a_text([*"0011279_.e-+ xXbf٣\u2003", "inf", "NaN", "0x", "0b", "Infinity"], 5)


OPERATIONS = {
    "Float": (a_float, a_spec, format),
    "Int": (an_int, a_spec, format),
    "String": (a_string, a_spec, format),
    "FloatRepr": (a_float, str, lambda x, _: repr(x)),
    "StringRepr": (a_string, str, lambda s, _: repr(s) + ascii(s)),
    "Round": (a_float, lambda: pick([random.randint(-20, 20), random.randint(-3, 3), -308, 400]), round),
    "RoundInt": (an_int, lambda: random.randint(-21, 1), round),
    "ParseFloat": (a_numeral, str, lambda s, _: float(s)),
    "ParseInt": (a_numeral, lambda: pick([0, 2, 10, 10, 16, 36, 1]), int),
    "%float": (a_float, lambda: a_directive("eEfFgG"), lambda x, template: template % x),
    "%int": (an_int, lambda: a_directive("diuoxX"), lambda n, template: template % n),
    "%str": (a_string, lambda: a_directive("s"), lambda s, template: template % s),
    "NextField": (lambda: a_text("{{{}}}a0:!r[].", 8), str, lambda template, _: fields(template)),
}

cases = []
for name, (make_value, make_text, operation) in OPERATIONS.items():
    for _ in range(int(sys.argv[1])):
        value, text = make_value(), make_text()
        try:
            answer = operation(value, text)
            if isinstance(answer, int) and not -2**63 <= answer < 2**63:
                answer = "refused"
        except (ValueError, OverflowError) as error:
            answer = f"{type(error).__name__}: {error}"
        cases.append([name, str(value), str(text), str(answer)])
json.dump(cases, sys.stdout)
