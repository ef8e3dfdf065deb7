# LQR for the double pendulum on a cart, linearised by finite differences on the simulator itself.
import numpy as np
from numpy.linalg import eigvals, matrix_power, matrix_rank, norm, solve

np.set_printoptions(precision=3, suppress=True)


def run(sim, params):
    n, m, eps = 6, 1, 1e-6
    X = lambda: np.r_[sim.read("qpos"), sim.read("qvel")]

    def f(x, u):
        sim.set_state(qpos=x[:3], qvel=x[3:])
        sim.step(1, u)
        return X()

    sim.mark("linearise")
    x0, u0 = np.zeros(n), np.zeros(m)
    A = np.column_stack([(f(x0 + d, u0) - f(x0 - d, u0)) / (2 * eps) for d in eps * np.eye(n)])
    B = np.column_stack([(f(x0, u0 + d) - f(x0, u0 - d)) / (2 * eps) for d in eps * np.eye(m)])
    C = np.hstack([matrix_power(A, k) @ B for k in range(n)])
    assert matrix_rank(C) == n, "not controllable"

    Q, R = np.diag([5.0, 50, 50, 1, 1, 1]), 10 * np.eye(m)
    P = Q.copy()
    for it in range(5000):
        K = solve(R + B.T @ P @ B, B.T @ P @ A)
        P, old = Q + A.T @ P @ (A - B @ K), P
        P = (P + P.T) / 2
        if norm(P - old, "fro") < 1e-7 * norm(P, ord=np.inf):
            break
    else:
        return "no convergence"
    rho = np.abs(eigvals(A - B @ K)).max()
    print("K =", K.ravel(), "after", it, "iterations; rho = %.4f" % rho)
    print("unstable open-loop poles:", np.sum(np.abs(eigvals(A)) > 1.001))

    sim.mark("balance")
    sim.set_state(qpos=[0, 0.06, -0.04], qvel=np.zeros(3))
    N = params.get("steps", 3000)
    xs, us = np.empty((N, n)), np.empty((N, m))
    for k in range(N):
        ref = np.r_[0.3 * np.sign(np.sin(2 * np.pi * (k + 0.5) / 1000)), np.zeros(n - 1)]
        xs[k] = X() - ref
        us[k] = np.clip(-K @ xs[k], -1, 1)
        sim.step(1, us[k])
        if np.any(np.abs(xs[k, 1:3]) > 0.7):
            return "fell"

    sim.metric("rho", rho)
    sim.metric("cost", np.einsum("ti,ij,tj->", xs, Q, xs) + np.einsum("ti,ij,tj", us, R, us))
    sim.metric("u_max", abs(us).max())
    return np.allclose(xs[-1], 0, atol=2e-2)
