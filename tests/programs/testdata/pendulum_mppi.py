"""Swing-up by model predictive path integral control, on a vectorised internal model."""
import numpy as np

HORIZON, SAMPLES, HOLD = 30, 128, 25
SIGMA, TEMPERATURE, U_MAX = 1.2, 4.0, 2.0
INERTIA, MGL, DAMPING = 0.2596, 5.15, 0.05


def wrap(a):
    return (a + np.pi) % (2 * np.pi) - np.pi


def rollout(x0, U, dt):
    """U is (samples, horizon). Returns the states, (samples, horizon, 2)."""
    x = np.tile(x0, (len(U), 1))
    out = np.zeros(U.shape + (2,))
    for t, u in enumerate(U.T):
        for _ in range(2):
            x[:, 1] += dt / 2 * (u - MGL * np.sin(x[:, 0]) - DAMPING * x[:, 1]) / INERTIA
            x[:, 0] += dt / 2 * x[:, 1]
        out[:, t, :] = x
    return out


def cost(X, U):
    th, w = np.moveaxis(X, -1, 0)
    energy = 0.5 * INERTIA * w**2 - MGL * (1 + np.cos(th))
    off = wrap(th - np.pi)
    stage = energy**2 + np.where(np.abs(off) < 0.6, 20 * off**2 + 0.1 * w**2, 8.0) + 0.01 * U**2
    return (stage * 0.97 ** np.arange(HORIZON)[None, :]).sum(axis=1)


def softmin(c):
    w = np.exp(-(c - c.min()) / TEMPERATURE)
    return w / w.sum()


def run(sim, params):
    np.random.seed(params.get("seed", 0))
    plan = np.zeros(HORIZON)
    kernel = np.hanning(5) / np.hanning(5).sum()
    ess, caught = [], None
    for tick in range(int(8 / (HOLD * sim.dt))):
        x = np.hstack([sim.read("qpos"), sim.read("qvel")])
        if abs(wrap(x[0] - np.pi)) < 0.25 and abs(x[1]) < 1.5:
            if caught is None:
                caught = sim.time
                sim.mark("catch")
            for _ in range(HOLD):
                sim.step(ctrl=[-15 * wrap(sim.read("sensor:angle") - np.pi) - 3 * sim.read("qvel")[0]])
            continue
        U = (plan + SIGMA * np.random.randn(SAMPLES, HORIZON)).clip(-U_MAX, U_MAX)
        c = cost(rollout(x, U, HOLD * sim.dt), U)
        w = softmin(c)
        elite = np.argpartition(c, 8)[:8]
        plan = 0.8 * np.average(U, axis=0, weights=w) + 0.2 * U[elite].mean(0)
        plan = np.convolve(np.pad(plan, 2, mode="edge"), kernel, mode="valid")
        ess.append(1 / np.sum(w**2))
        sim.step(HOLD, plan[:1])
        plan = np.roll(plan, -1)
        plan[-1] = 0
    print("effective samples: {:.1f} / {:.1f} / {:.1f}".format(*np.percentile(ess, [5, 50, 95])))
    sim.metric("plans", len(ess))
    if caught is not None:
        sim.metric("caught_s", caught)
    return caught is not None
