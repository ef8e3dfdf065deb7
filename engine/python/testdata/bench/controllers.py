"""The kinds of code that controllers are made of. Each function takes the number of ticks."""


class PID:
    def __init__(self, kp, ki, kd, limit):
        self.kp, self.ki, self.kd, self.limit = kp, ki, kd, limit
        self.integral, self.previous = 0.0, None

    def __call__(self, error, dt, rate=None):
        if rate is None:
            rate = 0.0 if self.previous is None else (error - self.previous) / dt
        self.previous = error
        out = self.kp * error + self.ki * self.integral + self.kd * rate
        if -self.limit < out < self.limit:
            self.integral += error * dt
        return min(max(out, -self.limit), self.limit)


def cascade(n):
    outer, inner = PID(0.12, 0.005, 0.15, 0.25), PID(8.0, 0.0, 1.2, 20.0)
    x, v, dt = 1.0, 0.0, 0.002
    for _ in range(n):
        u = inner(outer(-x, dt) - v, dt, rate=-v)
        v += u * dt
        x += v * dt


def arithmetic(n):
    x, v, dt = 1.0, 0.0, 0.002
    for i in range(n):
        a = -9.81 * (x - x ** 2 / 6) - 0.1 * v
        v = v + a * dt
        x = x + v * dt
        if i % 100 == 0 and abs(x) > 2:
            x = 1.0


class Vector:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def scaled(self, k):
        return Vector(self.x * k, self.y * k)

    @property
    def size(self):
        return abs(self.x) + abs(self.y)


def objects(n):
    p, v = Vector(0.0, 0.0), Vector(1.0, 2.0)
    for _ in range(n):
        p = p + v.scaled(0.002)
        if p.size > 5:
            p = Vector(0.0, 0.0)


def lists(n):
    gains, state, window = [1.0, 2.0, 3.0, 4.0], [0.1, 0.2, 0.3, 0.4], []
    for _ in range(n):
        u = sum(k * s for k, s in zip(gains, state))
        state = [0.9 * s + 0.001 * u for s in state]
        for i, s in enumerate(state):
            state[i] = s + 0.01
        window.append(u)
        if len(window) > 10:
            window.pop(0)


def machine(n):
    following = {"approach": "search", "search": "insert", "insert": "approach"}
    worst, phase = {"force": 0.0}, "approach"
    for i in range(n):
        command = {"ax": 0.1, "az": i * 0.5}
        if phase == "search":
            worst["force"] = max(worst["force"], command.get("az", 0))
        elif phase in ("insert", "retreat"):
            signal = f"sensor:{phase}"
        phase = following[phase]


def generators(n):
    def ramp(start, end, ticks):
        for i in range(ticks):
            yield start + (end - start) * i / ticks

    def plan():
        while True:
            yield from ramp(0.0, 1.0, 50)

    for _, target in zip(range(n), plan()):
        pass


def run(name, n):
    {f.__name__: f for f in (cascade, arithmetic, objects, lists, machine, generators)}[name](n)


if __name__ == "__main__":
    import time
    for name in ("cascade", "arithmetic", "objects", "lists", "machine", "generators"):
        start = time.process_time()
        run(name, 300_000)
        print(f"{name}: {(time.process_time() - start) / 300_000 * 1e9:.0f} ns a tick")
