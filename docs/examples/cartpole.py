"""Balances the cartpole sample for 10 simulated seconds over stdio, from its sensors alone."""

import argparse

from connection import Failure, over_stdio, run

DURATION_S = 10.0
STEPS_PER_CALL = 10
FALLEN_RAD = 0.5

# Newtons for each unit that a sensor reads.
GAINS = {"cart_position": 2.0, "cart_velocity": 3.5, "pole_angle": 38.0, "pole_velocity": 7.5}


async def main() -> None:
    async with over_stdio("cartpole example") as simulator:
        model = await simulator.call("load_model", sample="cartpole")
        session_id = model["session_id"]
        state = await simulator.call("reset", session_id=session_id, keyframe="tilted")
        for _ in range(round(DURATION_S / model["timestep"] / STEPS_PER_CALL)):
            force = sum(gain * state["sensors"][name] for name, gain in GAINS.items())
            state = await simulator.call(
                "step", session_id=session_id, nsteps=STEPS_PER_CALL, ctrl={"slide_motor": force}, include=["sensors"]
            )
            if abs(state["sensors"]["pole_angle"]) > FALLEN_RAD:
                raise Failure(f"the pole fell after {state['time']} s")
        await simulator.call("close_session", session_id=session_id)
    sensors = state["sensors"]
    print(f"balanced for {state['time']:g} s: pole at {sensors['pole_angle']:.4f} rad, cart at {sensors['cart_position']:.4f} m")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    run(main())
