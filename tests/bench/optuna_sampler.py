"""Answers each line with the next point of Optuna's default sampler. A line starts a study, or gives the last point's result."""

import json
import sys
import warnings

import optuna

warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
optuna.logging.set_verbosity(optuna.logging.ERROR)

for line in sys.stdin:
    message = json.loads(line)
    if "ranges" in message:
        ranges = message["ranges"]
        constraints = (lambda trial: [trial.user_attrs["failures"]]) if message["constrained"] else None
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=message["seed"], constraints_func=constraints))
        trial = study.ask()
    else:
        trial.set_user_attr("failures", message["failures"])
        study.tell(trial, message["value"])
        trial = study.ask()
    print(json.dumps({place: trial.suggest_float(place, lo, hi, log=log) for place, (lo, hi, log) in ranges.items()}), flush=True)
