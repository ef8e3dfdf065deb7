"""Runs a program under each of many configs, under CPython in this one process, and prints the time and the outcomes.

usage: study_reference.py MODEL PROGRAM CONFIGS_FILE
"""

import json
import runpy
import sys
import time
from pathlib import Path

import mujoco

reference = runpy.run_path("tests/programs/testdata/reference.py")
model, run = mujoco.MjModel.from_xml_path(sys.argv[1]), runpy.run_path(sys.argv[2])["run"]
configs = json.loads(Path(sys.argv[3]).read_text())
reference["working_copy"](model)
mujoco.set_mjcb_time(None)  # each MjData turns on MuJoCo's timers, which the server does without

began = time.perf_counter()
outcomes = [reference["trial"](model, run, config)["outcome"] for config in configs]
print(json.dumps({"seconds": time.perf_counter() - began, "outcomes": outcomes}))
