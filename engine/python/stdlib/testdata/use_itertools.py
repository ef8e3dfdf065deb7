import itertools as it
import operator


def show(*thunks):
    for thunk in thunks:
        try:
            print(repr(thunk()))
        except Exception as error:
            print(type(error).__name__, error)


for items in ("", "a", "abc", "aabca", [0, 2, 1, 0, 3]):
    for r in (0, 1, 2, 3, 6):
        print(list(it.permutations(items, r)), list(it.combinations(items, r)))
        print(list(it.combinations_with_replacement(items, r))[:30], list(it.product(items[:2], repeat=r))[:9])
        print(list(it.islice(it.cycle(items), r)), list(it.islice(items, r, None, 2)), list(it.islice(items, 1, r)))
        show(lambda: list(it.batched(items, r)), lambda: list(it.repeat(items, r)))
    print(list(it.accumulate(items)), list(it.accumulate(items, max)), list(it.pairwise(items)))
    print(list(it.chain(items, [1], items)), list(it.chain.from_iterable([items, items])), len(list(it.permutations(items))))
    print(list(it.zip_longest(items, "xy", fillvalue="-")), list(it.compress(items, [1, 0, 1])), list(it.product(items, "xy")))
    print([(key, list(group)) for key, group in it.groupby(items)], [key for key, _ in it.groupby(items, bool)])
    print([list(group) for _, group in list(it.groupby(items))], [next(group) for _, group in it.groupby(items)])
    print(list(it.filterfalse(None, items)), list(it.takewhile(lambda x: x != "b", items)))
    print(list(it.dropwhile(lambda x: x in ("a", 0), items)), [list(branch) for branch in it.tee(iter(items), 3)])
numbers = it.count(0.1, 0.2)
print(list(it.islice(numbers, 2, 7, 3)), next(numbers), list(it.islice(numbers, 3, 1)), next(numbers))
print(list(it.starmap(operator.mul, [(2, 3), ("a", 2)])), list(it.accumulate([1, 2], operator.mul, initial=5)))
print(list(zip(it.count(), it.repeat("x"), "ab")), list(it.zip_longest()), list(it.product()))
show(
    lambda: it.islice("a", -1), lambda: it.islice("a", 1.5), lambda: it.islice("a", -1, 2), lambda: it.islice("a", 0, 1, 0),
    lambda: it.cycle(1), lambda: it.combinations("a", -1), lambda: it.count("a"), lambda: it.repeat(1, 2.0),
    lambda: it.product("a", repeat=-1), lambda: it.accumulate(None), lambda: list(it.chain([1], 2)),
)
