import random


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


for seed in (0, 1, -7, 2**40 + 3, True, 2.5, -0.1, "trial 3", ""):
    random.seed(seed)
    for source in (random, random.Random(seed)):
        items = list(range(30))
        source.shuffle(items)
        print(source.random(), source.uniform(-1, 2), source.randint(1, 6), source.randrange(2**50), items)
        print(source.randrange(10, -10, -3), [source.getrandbits(k) for k in (0, 1, 32, 33, 63)], source.choice("abc"))
        print(source.sample(items, 4), source.sample(items, 9), source.sample(range(1000), 30), source.sample("ab", 2))
        print(source.choices("abc", k=4), source.choices("abc", [5, 1, 2.5], k=4), source.choices("ab", cum_weights=[1, 3]))
        print(source.triangular(), source.triangular(1, 5, 2), source.triangular(1, 1, 1))
        draws = [source.gauss(), source.gauss(1, 2), source.gauss(), source.normalvariate(1, 2), source.expovariate(3)]
        draws += [source.lognormvariate(0, 1), source.paretovariate(2), source.weibullvariate(1, 2)]
        print([f"{x:.12g}" for x in draws])
        state = source.getstate()
        print(source.random(), source.setstate(state), source.random(), state[1][:2], state[1][-1])
show(
    lambda: random.randrange(0), lambda: random.randint(2, 1), lambda: random.randrange(1, 5, -1), lambda: random.randrange(1, 5, 0),
    lambda: random.randint(1, 2.5), lambda: random.choice([]), lambda: random.sample([1], 2), lambda: random.sample({1}, 1),
    lambda: random.choices([1], [0]), lambda: random.choices([1], [1, 2]), lambda: random.seed([1]),
)
