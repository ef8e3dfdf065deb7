"""Balances sample:cartpole with the network in policy.onnx. Run as a script, it writes that file."""

from pathlib import Path

import numpy as np
import onnxruntime

NETWORK = Path(__file__).with_name("policy.onnx")


def run(sim, params):
    policy = onnxruntime.InferenceSession(str(NETWORK))
    while sim.time < 3:
        state = np.concatenate([sim.read("qpos"), sim.read("qvel")]).astype(np.float32)
        sim.step(2, 20 * policy.run(None, {"state": state[None]})[0])
    return abs(sim.read("qpos[1]")) < 0.02


if __name__ == "__main__":
    import onnx.parser

    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        policy (float[1, 4] state) => (float[1, 1] push) <float[4, 1] gains = {0.1, 1.9, 0.175, 0.375}> {
            sum = MatMul(state, gains)
            push = Tanh(sum)
        }
    """)
    onnx.save(model, NETWORK)
