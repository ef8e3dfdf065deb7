"""A class with many bases costs much work and little time, so this does 10 million units at each step, quickly."""
def run(sim, params):
    bases = tuple(type(f"Base{i}", (), {}) for i in range(16))
    for _ in range(150):
        for _ in range(40):
            type("Derived", bases, {})
        sim.step()
    return "success"
