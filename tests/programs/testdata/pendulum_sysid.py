#!/usr/bin/env python3
"""Identifies the pendulum's inertia, damping and gravity torque from a chirp, and says what it is doing."""
import json
import logging
import sys
import textwrap
import warnings
from pprint import pformat

import numpy as np

logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(levelname)-7s %(name)s: %(message)s")
log = logging.getLogger("sysid")

NAMES = ["inertia", "damping", "gravity"]


def chirp(t, low=0.2, high=2.0):
    return 1.5 * np.sin(2 * np.pi * (low * t + (high - low) * t**2 / (2 * t[-1])))


def collect(sim, torques):
    rows = []
    for k, torque in enumerate(torques):
        rows.append({"t": sim.time, "q": sim.read("sensor:angle"), "v": sim.read("sensor:angular_velocity")})
        sim.step(ctrl={"hinge_motor": torque})
        log.debug("step %d: %r", k, rows[-1])
        if k and not k % 1000:
            log.info("collected %s samples (%.0f%%)", f"{k:,}", 100 * k / len(torques))
    return {key: np.fromiter((row[key] for row in rows), float) for key in rows[0]}


def recursive_fit(regressors, targets, forgetting=0.999):
    theta, cov = np.zeros((3, 1)), 1e3 * np.eye(3)
    for phi, target in zip(regressors[:, :, np.newaxis], targets):
        gain = cov @ phi / (forgetting + (phi.T @ cov @ phi).item())
        theta += gain * (target - phi.T @ theta)
        cov = (cov - gain @ phi.T @ cov) / forgetting
    return theta.squeeze()


def run(sim, params):
    log.info("parameters: %s", json.dumps(params, sort_keys=True))
    torques = chirp(np.arange(0, params["seconds"], sim.dt))
    data = collect(sim, torques)
    regressors = np.c_[np.gradient(data["v"], data["t"]), data["v"], np.sin(data["q"])]
    keep = np.isfinite(regressors).all(axis=1) & (np.abs(data["v"]) > 0.05)
    if (dropped := np.count_nonzero(~keep)) > 0:
        log.warning("dropped %d slow samples of %d", dropped, keep.size)
    try:
        theta, (rss,), rank, singular = np.linalg.lstsq(regressors[keep], torques[keep], rcond=None)
    except np.linalg.LinAlgError:
        log.exception("the fit failed")
        return False
    if rank < len(NAMES):
        warnings.warn("the excitation is too poor", RuntimeWarning)
    with np.errstate(divide="ignore", invalid="ignore"):
        stderr = np.sqrt(np.diag(rss / (keep.sum() - rank) * np.linalg.pinv(regressors.T @ regressors)))
    online = recursive_fit(regressors[keep], torques[keep])

    print(textwrap.dedent("""\
        parameter    batch     +/-       online
        ---------    -----     ---       ------"""))
    for name, value, error, other in zip(NAMES, theta, stderr, online):
        print(f"{name.title():12} {value:<9.4f} {error:<9.1e} {other:.4f}", flush=True)
        sim.metric(name, value)
    residual = torques - regressors @ theta
    counts, _ = np.histogram(residual, bins=5)
    drift = np.poly1d(np.polyfit(data["t"], residual, 1))
    log.info("residuals %s, drift at the end %+.4f", counts, drift(data["t"][-1]))
    log.info("summary:\n%s", pformat({"rank": int(rank), "condition": round(float(singular[0] / singular[-1]), 2)}))
    sys.stdout.write("done\n")
    return bool(1 - residual.var() / torques.var() > 0.99)


if __name__ == "__main__":
    import argparse
    argparse.ArgumentParser(description=__doc__).parse_args()
