package python

import "strings"

// missingModules says what to write in the place of the modules that programs are likely to ask for.
func missingModules() map[string]string {
	missing := map[string]string{}
	add := func(instead string, names ...string) {
		for _, name := range names {
			missing[name] = instead
		}
	}
	add("a program has no clock: read sim.time, and wait with sim.step", "time", "datetime", "timeit")
	add("a program has no files, network or processes: pass data in params, and import this only under "+
		`if __name__ == "__main__":`,
		"os", "pathlib", "io", "csv", "pickle", "argparse", "subprocess", "socket", "requests", "urllib", "yaml")
	add("use print", "traceback", "tqdm")
	add("record numbers with sim.metric, and plot the run afterwards", "matplotlib", "pandas", "seaborn")
	add("write it with numpy and numpy.linalg", "scipy", "control", "torch", "jax", "sklearn")
	add("read the model through sim.read, and drive it with sim.step", "mujoco")
	add("interleave generators instead", "threading", "asyncio", "multiprocessing", "concurrent")
	add("use str methods such as split, partition and startswith", "re")
	add("use floats", "cmath", "decimal", "fractions")
	return missing
}

// alwaysImportable has what a program may import at its top for its main block alone.
func alwaysImportable() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(`argparse csv datetime datetime.datetime os os.path pathlib pathlib.Path
		re time time.perf_counter time.sleep time.time traceback unittest`) {
		names[name] = true
	}
	return names
}
