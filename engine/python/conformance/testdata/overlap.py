import itertools

import numpy as np

cuts = [slice(start, None, step) for start in range(0, 12, 2) for step in (1, 2, 3, -1, -2)]
for to, source, size in itertools.product(cuts, cuts, (0, 2, 4)):
    a = np.arange(12.0)
    if len(a[to][:size]) == len(a[source][:size]):
        a[to][:size] = a[source][:size]
        print(to, source, a.tolist())
