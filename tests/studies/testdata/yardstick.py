"""Prints the outcome that CPython gives for each config on stdin: yardstick.py FOLDER MODEL, where FOLDER has reference.py and connector.py."""

import json
import runpy
import sys

import mujoco

folder, model_path = sys.argv[1:]
trial = runpy.run_path(f"{folder}/reference.py")["trial"]
program = runpy.run_path(f"{folder}/connector.py")["run"]
model = mujoco.MjModel.from_xml_path(model_path)
print(json.dumps([trial(model, program, config)["outcome"] for config in json.load(sys.stdin)]))
