"""Reads [{path, calls}] and prints the integration state that plain mj_step reaches after each call."""

import json
import sys

import mujoco
import numpy as np

INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION


def states(path, calls):
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    for segments in calls:
        for segment in segments:
            before, ctrl, count = data.ctrl.copy(), np.array(segment["ctrl"]), segment["nsteps"]
            for i in range(1, count + 1):
                data.ctrl[:] = before + (ctrl - before) * i / count if segment["ramp"] else ctrl
                mujoco.mj_step(model, data)
            data.ctrl[:] = ctrl
        state = np.zeros(mujoco.mj_stateSize(model, INTEGRATION))
        mujoco.mj_getState(model, data, state, INTEGRATION)
        yield state.tolist()


json.dump([list(states(**job)) for job in json.load(sys.stdin)], sys.stdout)
