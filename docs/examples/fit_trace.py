"""Fits a tip's friction and its spring's stiffness to a force trace. Each batch searches around the last one's best."""

import argparse
import csv
from pathlib import Path

from connection import Failure, Json, Simulator, over_stdio, rows, run

FOLDER = Path(__file__).resolve().parent / "fit"
COLUMNS = ["time_s", "x_m", "z_m", "force_x_N", "force_z_N"]
FRICTION, STIFFNESS = "friction.tip[0]", "set.joint:spring.stiffness"
BATCHES, TRIALS, BEST = 4, 60, 6
MARGIN = 1.02

Bounds = dict[str, tuple[float, float]]


def read_trace(path: Path) -> list[list[float]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [[float(row[column]) for column in COLUMNS] for row in csv.DictReader(file)]


async def try_within(simulator: Simulator, session_id: str, trace: list[list[float]], bounds: Bounds, first_seed: int) -> list[Json]:
    """Runs one batch, and returns its trials with the least error first."""
    reply = await simulator.call(
        "run_trials",
        session_id=session_id,
        seeds=list(range(first_seed, first_seed + TRIALS)),
        config={
            "friction": {"tip": [{"log_uniform": bounds[FRICTION]}, 0.005, 0.0001]},
            "set": {"joint:spring.stiffness": {"log_uniform": bounds[STIFFNESS]}},
        },
        calls=[{"tool": "mujoco_run_program", "arguments": {"program": (FOLDER / "drag.py").read_text(), "params": {"trace": trace}}}],
    )
    table = await simulator.call("get_history", view="trials", batch=reply["batch"], status="ok", limit=TRIALS)
    if not table["rows"]:
        raise Failure(reply["errors"][0]["error"])
    return sorted(rows(table), key=lambda trial: trial["error_N"])


def around(trials: list[Json], place: str) -> tuple[float, float]:
    values = [trial[place] for trial in trials]
    return min(values) / MARGIN, max(values) * MARGIN


async def main(path: Path) -> None:
    trace = read_trace(path)
    bounds: Bounds = {FRICTION: (0.05, 1.5), STIFFNESS: (200, 10_000)}
    async with over_stdio("fit to a trace") as simulator:
        session_id = (await simulator.call("load_model", file_path=str(FOLDER / "probe.xml")))["session_id"]
        for batch in range(BATCHES):
            trials = await try_within(simulator, session_id, trace, bounds, batch * TRIALS)
            bounds = {place: around(trials[:BEST], place) for place in bounds}
            best = trials[0]
            print(f"run {best['run']}: friction {best[FRICTION]:.3f}, stiffness {best[STIFFNESS]:.0f} N/m, error {best['error_N']:.3f} N")
        await simulator.call("annotate", run=best["run"], note=f"the best fit to {path.name}")
        await simulator.call("close_session", session_id=session_id)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, help="a CSV file with the columns " + ", ".join(COLUMNS))
    run(main(parser.parse_args().trace))
