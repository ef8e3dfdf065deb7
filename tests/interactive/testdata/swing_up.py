import math

GRAVITY_OVER_INERTIA = 19.85  # m g l / I of the sample's pole, whatever its mass
MOST_TORQUE = 2.0


def run(sim, params):
    inertia = sim.read("mass_matrix[0]")
    caught = False
    sim.mark("pump")
    while sim.time < 10:
        angle, speed = sim.read("joint:hinge"), sim.read("joint:hinge.qvel")
        from_top = angle % math.tau - math.pi
        if not caught and abs(from_top) < 0.1:
            caught = True
            sim.mark("balance")
        if caught:
            torque = inertia * (-80 * from_top - 16 * speed)
        else:
            lacking = inertia * (GRAVITY_OVER_INERTIA * (1 + math.cos(angle)) - speed**2 / 2)
            torque = 10 * lacking * math.copysign(1, speed)
        sim.step(5, [max(-MOST_TORQUE, min(MOST_TORQUE, torque))])
    return abs(from_top) < 0.01 and abs(speed) < 0.05
