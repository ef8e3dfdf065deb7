"""One worker of the insertion study: it runs its share in a store of its own, and writes a bundle."""

import argparse
import subprocess
from pathlib import Path

from connection import PROGRAM, over_stdio, run
from insertion_study import draw_sockets, run_study, summary


async def main(shard: int, shards: int, folder: Path) -> None:
    store, bundle = folder / f"shard-{shard}.store", folder / f"shard-{shard}.bundle"
    # Every worker draws the whole study, so a socket is the same however the work is split.
    sockets = draw_sockets()[shard::shards]
    async with over_stdio(f"study shard {shard} of {shards}", "--store", str(store)) as simulator:
        session_id = (await simulator.call("load_model", sample="peg"))["session_id"]
        trials = await run_study(simulator, session_id, sockets)
    runs = ",".join(str(trial.run) for trial in trials)
    subprocess.run([PROGRAM, "export", store.absolute(), "--run", runs, "--format", "bundle", "-o", bundle], check=True)
    print(f"shard {shard}: {summary(trials)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shard", type=int, help="this worker's number, from 0")
    parser.add_argument("shards", type=int, help="the number of workers")
    parser.add_argument("folder", type=Path, help="where the store and the bundle go")
    options = parser.parse_args()
    if not 0 <= options.shard < options.shards:
        parser.error("shard must be from 0 to shards - 1")
    run(main(options.shard, options.shards, options.folder))
