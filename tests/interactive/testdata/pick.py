import numpy as np

DOWN = [0, 1, 0, 0]
FINGERTIPS = 0.103  # below the hand's frame
OPEN, CLOSED = 255, 0


def move(sim, fingertips, steps):
    pose = sim.ik("body:hand", fingertips + [0, 0, FINGERTIPS], DOWN)
    assert pose.reached, f"the hand cannot reach {fingertips}"
    sim.step(steps, pose.ctrl, ramp=True)
    sim.step(50)


def run(sim, params):
    start = sim.read("body:cube.pos")
    goal, above = start + params["shift"], np.array([0, 0, 0.12])
    sim.mark("reach")
    move(sim, start + above, 300)
    move(sim, start, 250)
    sim.mark("grip")
    sim.step(150, {"actuator8": CLOSED})
    sim.mark("carry")
    move(sim, start + above, 250)
    sim.metric("lifted", sim.read("body:cube.pos[2]") - start[2])
    move(sim, goal + above, 300)
    move(sim, goal, 250)
    sim.mark("release")
    sim.step(100, {"actuator8": OPEN})
    move(sim, goal + above, 200)
    cube = sim.read("body:cube.pos")
    sim.metric("moved", np.linalg.norm(cube - start))
    return np.linalg.norm(cube - goal) < 0.005
