import logging
import string
import sys
import textwrap
import warnings
from math import *
from pprint import pformat, pp, pprint

print(floor(tau), hypot(3, 4), string.ascii_letters, string.hexdigits, string.punctuation, repr(string.whitespace))
print(sys.maxsize, sys.float_info.epsilon, sys.float_info.min, sys.stdout.write("é\n"), file=sys.stdout, flush=True)
try:
    sys.exit(3)
except SystemExit as stop:
    print(stop.args)
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    warnings.warn("unseen")

for text in ["  a\n    b\n \n  c", "\ta\n  b", " \ta\n  b\n", "", "a\n b"]:
    print(repr(textwrap.dedent(text)), repr(textwrap.indent(text, "> ")))

nested = {"z": list(range(12)), "a": {"k": (1.5,), "b": [(), [], {}, "word"]}, "m": (list(range(9)),)}
for width in range(1, 130, 3):
    pprint(nested, width=width)
    print(pformat(nested, 3, width, sort_dicts=False))
pp({"b": 1, "a": 2})

logging.basicConfig(stream=sys.stdout, level="INFO")
logging.basicConfig(level=logging.DEBUG)
logging.debug("hidden")
logging.info("%d%% of %s", 5, "all")
child = logging.getLogger("arm.wrist")
logging.getLogger("arm").setLevel(logging.DEBUG)
child.debug("%(a)s", {"a": 1})
child.log(25, "100%")
handler = logging.StreamHandler(sys.stdout)
handler.setFormatter(logging.Formatter("{levelname:>8} {levelno} {tick} {message}", style="{"))
handler.setLevel(logging.WARNING)
child.addHandler(handler)
child.error([1], extra={"tick": 7})
child.propagate = False
child.info("dropped")
print(child.getEffectiveLevel(), child.isEnabledFor(5), child is logging.getLogger("arm").getChild("wrist"))


class Collector(list):
    write = list.append


parts = Collector()
print(1, "a", sep="-", file=parts)
print(parts)
