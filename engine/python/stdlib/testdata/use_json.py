import json
import math

import numpy as np


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


value = {"b": [1, 2.5, None, True, (), {}], "a": {"é\n\"\\\x01\x7f😀<": np.float64(1e-7)}, "c": [math.nan, -math.inf, [1e22]]}
for options in (
    {}, {"indent": 2}, {"indent": 0}, {"indent": "\t", "sort_keys": True}, {"separators": (",", ":")},
    {"ensure_ascii": False}, {"allow_nan": False},
):
    show(lambda: json.dumps(value, **options))
loop = []
loop.append(loop)
show(
    lambda: json.dumps({1: 1, 2.5: 2, None: 3, False: 4}), lambda: json.dumps({(1,): 1}), lambda: json.dumps(loop),
    lambda: json.dumps({1}), lambda: json.dumps(np.int64(1)), lambda: json.dumps(np.bool_(True)), lambda: json.dumps(np.ones(1)),
    lambda: json.dumps([np.eye(2)], default=lambda a: a.tolist(), indent=1), lambda: json.dumps({1}, default=lambda x: x),
)

for text in ['{"b": [1, 2.0, -0, 1e2, null], "a": "\\ud83d\\ude00 NaN", "b": true}', " 1 ", "", "[1,]", "{'a': 1}", "1 2", "01"]:
    try:
        print(json.loads(text))
    except json.JSONDecodeError as error:
        print("invalid", isinstance(error, ValueError))
