"""Balances sample:cartpole with the network in policy.pt, and explores a little. Run as a script, it writes that file."""

from pathlib import Path

import torch

WEIGHTS = Path(__file__).with_name("policy.pt")
policy = torch.nn.Sequential(torch.nn.Linear(4, 1, bias=False), torch.nn.Tanh())


@torch.no_grad()
def run(sim, params):
    policy.load_state_dict(torch.load(WEIGHTS))
    while sim.time < 3:
        state = torch.tensor([*sim.read("qpos"), *sim.read("qvel")], dtype=torch.float32)
        sim.step(2, 20 * policy(state) + 0.01 * torch.randn(1))
    return abs(sim.read("qpos[1]")) < 0.02


if __name__ == "__main__":
    torch.save({"0.weight": torch.tensor([[0.1, 1.9, 0.175, 0.375]])}, WEIGHTS)
