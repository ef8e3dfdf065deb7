"""Runs each script in the JSON list on stdin, and prints the list of what they printed."""
import contextlib
import io
import json
import sys
import warnings

import numpy

warnings.simplefilter("ignore")
answers = []
for source in json.load(sys.stdin):
    module = sys.modules["program"] = type(sys)("program")
    with contextlib.redirect_stdout(io.StringIO()) as printed, numpy.printoptions():
        exec(source, module.__dict__)
    answers.append(printed.getvalue())
with open(sys.argv[1], "w") as out:  # LAPACK prints its complaints to stdout
    json.dump(answers, out)
