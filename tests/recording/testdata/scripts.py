"""Scripts as people write them. The first argument names them, with commas between."""

import contextlib
import copy
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time

import mujoco
import numpy as np

ARM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "arm.xml")
TETRAHEDRON = b"v 0 0 0\nv .2 0 0\nv 0 .2 0\nv 0 0 .2\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
MESH = """<mujoco><compiler meshdir="meshes"/><include file="./parts/floor.xml"/><asset><mesh name="t" file="t.obj"/></asset>
<worldbody><body pos="0 0 .1"><freejoint/><geom type="mesh" mesh="t"/></body></worldbody></mujoco>"""
FLOOR = b'<mujoco><worldbody><geom type="plane" size="1 1 .1"/></worldbody></mujoco>'
GRASP = """<asset><material name="red"/></asset><equality><weld body1="arm" body2="target" active="false"/></equality>
<tendon><fixed stiffness="2"><joint joint="shoulder" coef="1"/></fixed></tendon>"""
OLD_ROPE = """<flexcomp name="rope" type="grid" dim="1" count="3 1 1" spacing=".1 .1 .1" pos="0 -1 .3">
<edge equality="true"/><contact vertcollide="false"/></flexcomp>"""


def load():
    m = mujoco.MjModel.from_xml_path(ARM)
    return m, mujoco.MjData(m)


def swing(m, d, steps=120, gain=1.0):
    for _ in range(steps):
        d.ctrl[:] = gain * np.sin(9 * d.time) - 0.1 * d.qvel[0]
        mujoco.mj_step(m, d)


def plain():
    m, d = load()
    swing(m, d)
    print(repr(float(d.qpos[0])))


def pieces():
    """Its tape has three pieces, which are replayed apart. The later ones need the edit in the first."""
    m, d = load()
    swing(m, d, 100)
    m.dof_damping[0] += 0.3
    swing(m, d, 21_000)


def sources():
    m = mujoco.MjModel.from_xml_string(MESH, {"t.obj": TETRAHEDRON, "./parts/floor.xml": FLOOR})
    swing(m, mujoco.MjData(m))
    with tempfile.TemporaryDirectory() as folder:
        m = mujoco.MjModel.from_xml_path(shutil.copy(ARM, folder))
    swing(m, mujoco.MjData(m))
    m = copy.deepcopy(m)
    m.body_mass[2] *= 2
    swing(m, mujoco.MjData(m))


def spec():
    s = mujoco.MjSpec.from_file(ARM)
    ball = s.worldbody.add_body(pos=[1, np.pi / 100, np.e / 5])
    ball.add_freejoint()
    ball.add_geom(size=[1 / 13, 0, 0], density=1000 / 3)
    s.keys[0].qpos = []
    m = s.compile()
    swing(m, mujoco.MjData(m), 300)


def edits():
    m, d = load()
    m.opt.timestep = 0.004
    m.hfield_data[:] = np.random.default_rng(0).random(64)
    swing(m, d, 70)
    m.opt.gravity[2] = -3
    m.geom("box").friction[0] = 0.05
    m.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
    swing(m, d, 70)
    m.body("box").mass[0] = 20
    mujoco.mj_setConst(m, mujoco.MjData(m))
    m.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    m.opt.gravity[2] = -9.81
    swing(m, d, 70)
    m.geom_contype[:] = 0
    swing(m, d, 30)


def references():
    with open(ARM) as file:
        m = mujoco.MjModel.from_xml_string(file.read().replace("<actuator>", GRASP + "<actuator>"))
    d = mujoco.MjData(m)
    m.wrap_prm[0] = 3
    m.geom_matid[3] = 0
    m.geom("box").type[0] = mujoco.mjtGeom.mjGEOM_SPHERE
    swing(m, d, 100)
    m.eq_obj2id[0], d.eq_active[0] = m.body("box").id, 1
    swing(m, d, 20)


def calls():
    m, d = load()
    mujoco.mj_step(m, d, nstep=77)
    mujoco.mj_step(m=m, d=d, nstep=np.int64(123))
    for _ in range(60):
        mujoco.mj_step1(m, d)
        d.ctrl[0] = -d.xpos[2, 2]
        mujoco.mj_step2(m, d)
    for i in range(60):  # in dm_control's order, on kinematics and a model that have gone stale
        mujoco.mj_forward(m, d)
        d.qpos[0] += 0.01
        m.body_mass[2] = 2 + i / 60
        mujoco.mj_step2(m, d)


def writes():
    m, d = load()
    swing(m, d, 60)
    mujoco.mj_resetDataKeyframe(m, d, 0)
    swing(m, d, 30)
    d.qpos[3] = 0.9
    d.mocap_pos[0, 0] = 0.5
    for _ in range(40):
        d.xfrc_applied[3, 0] = 30 * d.time
        d.qfrc_applied[0] = 1
        mujoco.mj_step(m, d)
    d.time = 0
    swing(m, d, 10)
    mujoco.mj_resetData(m, d)
    mujoco.mj_resetData(m, d)
    swing(m, d, 20)


def control():
    def controller(m, d):
        d.ctrl[0] = -3 * d.qpos[0] - 0.2 * d.qvel[0]
        d.qfrc_applied[1] = 5 * d.xpos[3, 2]

    m, d = load()
    mujoco.set_mjcb_control(controller)
    assert mujoco.get_mjcb_control() is controller
    mujoco.mj_step(m, d, 60)
    m.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    mujoco.mj_step(m, d, 60)
    mujoco.set_mjcb_control(None)
    mujoco.mj_step(m, d, 10)


def raising():
    def controller(m, d):
        if d.time > 0.019:
            raise ValueError

    m, d = load()
    mujoco.set_mjcb_control(controller)
    with contextlib.suppress(ValueError):
        mujoco.mj_step(m, d, 20)
    mujoco.set_mjcb_control(None)


def threads():
    m, _ = load()
    workers = [threading.Thread(target=swing, args=(m, mujoco.MjData(m), 400, gain)) for gain in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def child(gain):
    swing(*load(), gain=gain)


def processes():
    m, d = load()
    swing(m, d, 60)
    forked = multiprocessing.get_context("fork").Process(target=swing, args=(m, d, 30))
    spawned = multiprocessing.get_context("spawn").Process(target=child, args=(2,))
    for process in forked, spawned:
        process.start()
        process.join()
    swing(m, d, 10)


def planner():
    m, d = load()
    scratch, random = mujoco.MjData(m), np.random.default_rng(0)

    def cost(ctrl):
        mujoco.mj_resetData(m, scratch)
        scratch.qpos[:], scratch.qvel[:], scratch.ctrl[:] = d.qpos, d.qvel, ctrl
        mujoco.mj_step(m, scratch, 10)
        return abs(scratch.qpos[0])

    for _ in range(30):
        d.ctrl[:] = min(random.normal(size=8), key=cost)
        mujoco.mj_step(m, d)


def planners():
    """A baseline, and two runs of a planner that makes an MjData for each rollout, all from one pose."""
    m, baseline = load()
    swing(m, baseline, 25)
    del baseline
    for _ in range(2):
        d = mujoco.MjData(m)
        for _ in range(12):
            for ctrl in -1, 1:
                scratch = copy.copy(d)
                scratch.ctrl[:] = ctrl
                mujoco.mj_step(m, scratch, 10)
            mujoco.mj_step(m, d)


def never_reset():
    m, d = load()
    scratch = mujoco.MjData(m)
    for _ in range(6):
        for ctrl in -1, 1:
            scratch.qpos[:], scratch.qvel[:], scratch.ctrl[:] = d.qpos, d.qvel, ctrl
            mujoco.mj_step(m, scratch, 600)
        mujoco.mj_step(m, d)


def in_place():
    """Rollouts in the real MjData, with and without putting the time back."""
    m, d = load()
    for restores_time in True, False:
        mujoco.mj_resetData(m, d)
        for _ in range(20):
            saved = d.time, d.qpos.copy(), d.qvel.copy()
            for ctrl in -1, 0, 1:
                d.ctrl[:] = ctrl
                mujoco.mj_step(m, d, 13)
                d.time, d.qpos[:], d.qvel[:] = saved[0] if restores_time else d.time, *saved[1:]
            d.ctrl[:] = np.sin(d.qpos[0])
            mujoco.mj_step(m, d, 7)
        print(repr(float(d.qpos[0])))


def sweep():
    """Trials from saved states, which are no planner's."""
    m, d = load()
    for speed in 1, 2, 3, 4:
        for gain in 1, 2:
            d.time, d.qpos[:], d.qvel[:] = 0, m.qpos0, speed
            swing(m, d, 40, gain)


def settled():
    """Each trial starts as a copy of another MjData, which is no planner either."""
    m, settling = load()
    for steps in 11, 12, 13, 14:
        mujoco.mj_resetData(m, settling)
        swing(m, settling, steps)
        swing(m, copy.copy(settling), 20)


def foreign():
    """Models that MuJoCo 3.12 cannot load, if this is 3.3.7."""
    with open(ARM) as file:
        old = file.read().replace("</worldbody>", OLD_ROPE + "</worldbody>")
    m = mujoco.MjModel.from_xml_string(old)
    swing(m, mujoco.MjData(m))
    m = pickle.loads(pickle.dumps(mujoco.MjModel.from_xml_string(MESH, {"t.obj": TETRAHEDRON, "./parts/floor.xml": FLOOR})))
    d = mujoco.MjData(m)
    swing(m, d, 60)
    m.opt.gravity[0] = 3
    swing(m, d, 60)


def delayed():
    """A stand-in has no delay buffers, so its state has other parts."""
    with open(ARM) as file:
        m = mujoco.MjModel.from_xml_string(file.read().replace('gear="5"', 'gear="5" nsample="8" delay=".01"'))
    m = pickle.loads(pickle.dumps(m))
    swing(m, mujoco.MjData(m))


def results():
    from mujoco_mcp import mark, metric, outcome

    for gain in 1, 2:
        mark("swing")
        m, d = load()
        swing(m, d, 50, gain)
        mark("hold")
        mujoco.mj_step(m, d, 10)
        del m, d
        metric("gain", gain)
        outcome(gain == 2)


def varied():
    m, d = load()
    swing(m, d, 70)
    m.geom("box").friction[0] = float(sys.argv[2])
    swing(m, d, 20)
    swing(m, d, 20, float(sys.argv[3]))


def passive():
    def drag(m, d):
        if d.time > 0.1:
            d.qfrc_passive[0] -= d.qvel[0]

    m, d = load()
    mujoco.set_mjcb_passive(drag)
    swing(m, d)


def retyped():
    m, d = load()
    swing(m, d, 30)
    m.geom("ground").type[0] = mujoco.mjtGeom.mjGEOM_PLANE
    swing(m, d, 200)


def unstable():
    mujoco.set_mju_user_warning(lambda _: None)
    m, d = load()
    swing(m, d, 30)
    d.qvel[0] = 1e12
    swing(m, d, 21)


def killed():
    swing(*load(), 5003)
    os.kill(os.getpid(), signal.SIGKILL)


def outlived():
    """Leaves a process behind that has stepped, and that lasts until its input ends."""
    ready, stepped = os.pipe()
    if os.fork():
        os.read(ready, 1)
        return
    swing(*load(), 5003)
    os.write(stepped, b".")
    os.closerange(1, 3)
    sys.stdin.read()


def terminated():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    swing(*load())
    print("ready", flush=True)
    time.sleep(60)


def long():
    m, d = load()
    for _ in range(int(sys.argv[2])):
        d.qpos[0] = np.random.random()
        mujoco.mj_step(m, d)
    print("done")


def viewer():
    import mujoco.viewer

    m, d = load()
    with mujoco.viewer.launch_passive(m, d) as window:
        for _ in range(6):
            swing(m, d, 20)
            window.sync()
    os._exit(0)  # the viewer's thread can crash while the interpreter ends


def environment():
    import gymnasium

    class Judged(type(gymnasium.make("Ant-v5").unwrapped)):
        def step(self, action):
            *result, info = super().step(action)
            return *result, {**info, "is_success": self.data.time > 0.9}

    env = Judged()
    env.action_space.seed(0)
    for steps in 10, 20:
        env.reset(seed=steps)
        print(repr(sum((float(env.step(env.action_space.sample())[1]) for _ in range(steps)), np.float64(0)).item()))


def evaluation():
    """A hopper falls at once under a strong push of its thigh, and later under a weak one."""
    import gymnasium

    env = gymnasium.make("Hopper-v5", max_episode_steps=30)
    for push in 0, 0.1, 0.2, 0.3, 1, 0.4:
        env.reset(seed=0)
        rewards, is_over = [], False
        while not is_over:
            _, reward, terminated, truncated, _ = env.step([-push, 0, 0])
            rewards.append(float(reward))
            is_over = terminated or truncated
        print(json.dumps({"rewards": rewards, "terminated": terminated}))


def left_early():
    """As an evaluation in several environments does, it stops in the middle of their episodes."""
    import gymnasium

    envs = gymnasium.make_vec("HalfCheetah-v5", 2, "sync", max_episode_steps=10)
    envs.reset(seed=0)
    for _ in range(25):
        envs.step(np.zeros(envs.action_space.shape))


def left_after_a_fall():
    """The first hopper falls and starts again. The second outlasts it, and is left standing."""
    import gymnasium

    envs = gymnasium.make_vec("Hopper-v5", 2, "sync")
    envs.reset(seed=0)
    has_fallen = False
    while not has_fallen:
        has_fallen = envs.step(np.array([[-1, 0, 0], [0, 0, 0]]))[2][0]
    for _ in range(3):
        envs.step(np.zeros(envs.action_space.shape))


def left_at_a_fall():
    """It stops as soon as the last of three hoppers falls."""
    import gymnasium

    envs = gymnasium.make_vec("Hopper-v5", 3, "sync")
    envs.reset(seed=0)
    while not envs.step(np.array([[0, 0, 0], [0, 0, 0], [-1, 0, 0]]))[2].any():
        pass


def left_at_its_own_limit():
    """Only the last hopper stands for all its 30 steps."""
    import gymnasium

    env = gymnasium.make("Hopper-v5")
    for push in 1, 0:
        env.reset(seed=0)
        any(env.step([-push, 0, 0])[2] for _ in range(30))


def left_early_in_processes():
    """Only the first process sees an episode to its end."""
    import gymnasium

    makers = [lambda limit=limit: gymnasium.make("HalfCheetah-v5", max_episode_steps=limit) for limit in (10, 1000)]
    envs = gymnasium.vector.AsyncVectorEnv(makers, context="fork")
    envs.reset(seed=0)
    for _ in range(7):
        envs.step(np.zeros(envs.action_space.shape))
    envs.reset(options={"reset_mask": np.array([False, True])})
    for _ in range(3):
        envs.step(np.zeros(envs.action_space.shape))
    envs.close()


def crowded():
    """Its own metrics leave no room for the environment's."""
    import gymnasium
    from mujoco_mcp import metric

    env = gymnasium.make("HalfCheetah-v5")
    env.reset(seed=0)
    env.step(env.action_space.sample())
    for i in range(1000):
        metric(f"m{i}", i)


def rewarded():
    """An environment with no file of its own: an episode that succeeds, one that runs out of time, and one that is left."""
    import gymnasium

    class Drop(gymnasium.Env):
        model = mujoco.MjModel.from_xml_string("<mujoco><worldbody><body><freejoint/><geom size='.1'/></body></worldbody></mujoco>")
        data = mujoco.MjData(model)

        def reset(self, *, seed=None, options=None):
            mujoco.mj_resetData(self.model, self.data)
            return 0, {}

        def step(self, push):
            self.data.qfrc_applied[0] = push
            mujoco.mj_step(self.model, self.data, 2)
            arrived = self.data.qvel[0] > 0.1
            return 0, 1.0, arrived, False, {"is_success": arrived}

    env = gymnasium.wrappers.TimeLimit(Drop(), 10)
    for push, steps in (20, 10), (0, 10), (1, 3):
        env.reset()
        any(any(env.step(push)[2:4]) for _ in range(steps))


def vectorised():
    import gymnasium

    for context in "fork", "spawn":
        envs = gymnasium.make_vec("HalfCheetah-v5", 2, "async", vector_kwargs={"context": context})
        envs.reset(seed=0)
        for _ in range(12):
            envs.step(envs.action_space.sample())
        envs.close()


if __name__ == "__main__":
    for name in sys.argv[1].split(","):
        globals()[name]()
