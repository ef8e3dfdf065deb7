# hopf oscillator trot for the gym ant
from numpy import *
import random as rnd

FREQ = 1.5
MU = 1
PHASES = array([0, .5, 0, .5]) * 2 * pi
HIP_SIGN = [-1, -1, 1, 1]
ANKLE_SIGN = [1, -1, -1, 1]
ORDER = [6, 7, 0, 1, 2, 3, 4, 5]  # actuators start at leg 4
KP = .6; KD = .02

x = None
y = None
log_z = []
nfalls = 0


def init(seed):
    global x, y
    rnd.seed(seed)
    x = cos(PHASES) + [rnd.gauss(0, .1) for i in range(4)]
    y = sin(PHASES) + [rnd.uniform(-.1, .1) for i in range(4)]


def cpg(dt):
    global x, y
    r2 = x*x + y*y
    d = subtract.outer(PHASES, PHASES)
    dx = 10*(MU - r2)*x - 2*pi*FREQ*y + dot(cos(d), x) - dot(sin(d), y) - 4*x
    dy = 10*(MU - r2)*y + 2*pi*FREQ*x + dot(sin(d), x) + dot(cos(d), y) - 4*y
    x = x + dx*dt
    y = y + dy*dt


def targets():
    q = zeros(8)
    q[0::2] = .4 * x * HIP_SIGN
    q[1::2] = multiply(ANKLE_SIGN, deg2rad(55) - .3*maximum(0, -y))
    return q


def run(sim, params):
    global nfalls
    init(3)
    start = sim.read('body:torso.com')
    work = 0.
    for i in range(params.get('n', 1000)):
        cpg(sim.dt)
        q = sim.read('qpos')[7:]; v = sim.read('qvel')[6:]
        u = clip(KP*(targets() - q) - KD*v, -1, 1)
        sim.step(1, u[ORDER])
        work += sum(abs(150*u*v))*sim.dt
        log_z.append(sim.read('body:torso.pos[2]'))
        if sim.read('body:torso.mat')[2][2] < .3:
            nfalls += 1
        if i % 250 == 0: print('t=%5.2f' % sim.time, 'z', round(log_z[-1], 2), sep='\t')
    z = array(log_z[200:])
    spectrum = abs(fft.rfft(z - mean(z)))
    sim.metric('bounce_hz', fft.rfftfreq(len(z), sim.dt)[argmax(spectrum)])
    moved = linalg.norm((sim.read('body:torso.com') - start)[:2])
    sim.metric('distance', moved)
    sim.metric('work', work)
    if nfalls > 0: return 'flipped'
    return 'walked' if moved > 1 else 'stuck'
