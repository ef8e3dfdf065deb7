"""Inserts a peg into 100 misaligned sockets over HTTP, with a 20 N stop and up to two retries.

The application owns the conditions, the retry policy and the statistics. The server runs each
round of trials in one call, and keeps every trial as a run that can be replayed.
"""

import argparse
import random
from dataclasses import dataclass

from connection import DEFAULT_URL, Failure, Json, Simulator, over_http, rows, run

MM = 1e-3
SOCKETS = 100
FORCE_LIMIT_N = 20.0
# Where each attempt aims, along x.
BIASES_M = [0.0, 1.5 * MM, -1.5 * MM]

# Down 0.5 mm every 20 steps to -23 mm, then hold for 200.
DESCENT: list[Json] = [*({"nsteps": 20, "ctrl": {"az": -0.5 * MM * i}} for i in range(1, 47)), {"nsteps": 200}]
INSERT: Json = {
    "tool": "mujoco_step_guarded",
    "arguments": {"body_name": "peg", "force_limit": FORCE_LIMIT_N, "segments": DESCENT},
}


@dataclass(frozen=True)
class Socket:
    id: int
    x_m: float
    y_m: float
    friction: float

    def config(self, attempt: int) -> Json:
        return {
            "mocap": {"socket": {"pos": [self.x_m, self.y_m, 0.0]}},
            "friction": {"peg": [self.friction, 0.005, 0.0001]},
            "ctrl_bias": {"ax": BIASES_M[attempt]},
            "metadata": {"socket": self.id, "attempt": attempt},
        }


@dataclass(frozen=True)
class Trial:
    socket: Socket
    attempt: int
    run: int
    status: str
    steps: int
    peak_force_N: float


def draw_sockets(seed: int = 0) -> list[Socket]:
    draw = random.Random(seed)
    return [Socket(i, draw.gauss(0, 1.1 * MM), draw.gauss(0, 0.7 * MM), draw.uniform(0.1, 0.9)) for i in range(SOCKETS)]


async def run_study(simulator: Simulator, session_id: str, sockets: list[Socket]) -> list[Trial]:
    """Tries each socket until it goes in or the attempts run out, in one call for each attempt."""
    trials: list[Trial] = []
    for attempt in range(len(BIASES_M)):
        if not sockets:
            break
        configs = [socket.config(attempt) for socket in sockets]
        # A row takes under 300 bytes, so this bound has room for them all.
        table = await simulator.call(
            "run_trials", session_id=session_id, configs=configs, calls=[INSERT], max_bytes=2000 + 300 * len(configs)
        )
        if table["counts"]["error"]:
            raise Failure(f"trials ended in errors: {table['errors']}")
        latest = [
            Trial(socket, attempt, row["run"], row["status"], row["steps"], row["peak_force_N"])
            for socket, row in zip(sockets, rows(table), strict=True)
        ]
        trials += latest
        sockets = [trial.socket for trial in latest if trial.status == "tripped"]
    return trials


def summary(trials: list[Trial]) -> str:
    inserted = [sum(trial.status == "ok" and trial.attempt == attempt for trial in trials) for attempt in range(len(BIASES_M))]
    sockets = len({trial.socket for trial in trials})
    return f"{sum(inserted)} of {sockets} inserted in {len(trials)} trials; by attempt: {inserted}"


async def explain(simulator: Simulator, trial: Trial) -> None:
    replay = await simulator.call("replay", run=trial.run)
    if replay["verdict"] != "identical":
        raise Failure(f"run {trial.run} does not replay: {replay}")
    peak = (await simulator.call("get_trace", run=trial.run, signals=["load:peg"], max_points=1))["peaks"]["load:peg"]
    print(f"run {trial.run}, socket {trial.socket.id}: replay {replay['verdict']}, {peak['max']:.2f} N at step {peak['step']}")


async def main(url: str) -> None:
    async with over_http("insertion study", url) as simulator:
        session_id = (await simulator.call("load_model", sample="peg"))["session_id"]
        simulator.calls = simulator.reply_bytes = 0
        trials = await run_study(simulator, session_id, draw_sockets())
        print(summary(trials))
        print(f"{simulator.calls} calls, {simulator.reply_bytes} bytes of replies")
        if failed := [trial for trial in trials if trial.status == "tripped"]:
            await explain(simulator, failed[0])
        await simulator.call("close_session", session_id=session_id)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", nargs="?", default=DEFAULT_URL)
    run(main(parser.parse_args().url))
