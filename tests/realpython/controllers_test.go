package realpython

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// requireReadableWithoutPython verifies, replays and reports a bundle where no interpreter can be found, and returns the page.
func requireReadableWithoutPython(t *testing.T, bundle string) string {
	reader := harness.NewHome(t)
	reader.Env = append(reader.Env, "PATH=")
	require.Contains(t, reader.MustRun("verify", bundle), "as reported, not checked")
	requireExit(reader, 0, []any{"replay", bundle}, "identical", "as reported, not checked")
	reader.MustRun("report", bundle, "-o", "report.html")
	page := string(testkit.Must(os.ReadFile(reader.Path("report.html"))))
	require.Contains(t, page, "as reported, not checked")
	return page
}

// exportedFiles lists the files of the one program in a record.
func exportedFiles(home *harness.Home, record string) (paths []string) {
	folder := filepath.Join(home.T.TempDir(), "exported")
	home.MustRun("export", record, "--all", "--format", "model", "-o", folder)
	programs := testkit.Must(filepath.Glob(folder + "/programs/*"))
	require.Len(home.T, programs, 1)
	require.NoError(home.T, fs.WalkDir(os.DirFS(programs[0]), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestAControllerOfFiveModulesWithScipyRunsAsItStands(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	python, home := harness.Setting(t, harness.ControllersSetting), harness.NewHome(t)
	home.Env = append(home.Env, "PATH="+filepath.Dir(python)) // the study asks for python3
	require.NoError(t, os.CopyFS(home.Path("cell"), os.DirFS("testdata/cell")))
	var study map[string]any
	require.NoError(t, json.Unmarshal(testkit.Must(os.ReadFile("testdata/cell/study.json")), &study))
	study["trials"] = 2 // for each of the grid's three strategies
	home.Write("cell/study.json", string(testkit.Must(json.Marshal(study))))

	require.Equal(t, map[string]int{"success": 4, "attempts": 1, "timeout": 1}, runStudy(home, "cell/study.json", "-o", "cell.bundle").Outcomes)
	require.Equal(t, []string{"kh/__init__.py", "kh/calibration.json", "kh/robot.py", "kh/strategies.py", "kh/utils.py", "main.py"},
		exportedFiles(home, "cell.bundle"))
	page := requireReadableWithoutPython(t, home.Path("cell.bundle"))
	require.Regexp(t, `It ran under Python 3\.\d+\.\d+, .*numpy \d.*scipy \d`, page)
	require.Contains(t, page, "class LowPass")
	require.Contains(t, page, "retry against spiral: 1 seed ended differently")

	require.Contains(t, home.MustRun("replay", "cell.bundle", "--python", python), "6 programs ran again under real Python")
	require.Contains(t, home.MustRun("rerun", "cell.bundle", "--python", python), "0 of 6 trials changed")
	home.Write("cell/kh/calibration.json", `{"ft_gain": [1, 1, 1], "cutoff_hz": 40.0, "seat_depth_m": 0.02}`)
	requireExit(home, 1, []any{"rerun", "cell.bundle", "--python", python, "--program", "cell/main.py"}, "trials changed")
}

// requireBalances runs a policy of testdata, whose file writes its own network when it is run as a script.
func requireBalances(t *testing.T, python, policy, network string) {
	home := harness.NewHome(t)
	output, err := exec.Command(python, home.Write("main.py", string(testkit.Must(os.ReadFile("testdata/"+policy))))).CombinedOutput()
	require.NoError(t, err, string(output))
	writeStudy(home, object{"model": "sample:cartpole", "python": python, "files": []string{network}, "config": object{"keyframe": "tilted"}})
	require.Equal(t, map[string]int{"success": 4}, runStudy(home, "study.json", "-o", "policy.bundle").Outcomes)
	require.NoError(t, os.Remove(home.Path(network)))
	require.Contains(t, requireReadableWithoutPython(t, home.Path("policy.bundle")), network)
	require.Contains(t, home.MustRun("replay", "policy.bundle", "--python", python), "4 programs ran again")
}

func TestAnONNXPolicyBalancesAPole(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	requireBalances(t, harness.Setting(t, harness.ControllersSetting), "onnx_policy.py", "policy.onnx")
}

func TestATorchPolicyBalancesAPole(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	requireBalances(t, harness.Setting(t, harness.TorchSetting), "torch_policy.py", "policy.pt")
}

func TestTorchIsSeededWhenItIsFirstImportedInATrial(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("main.py", body("import torch", `return torch.initial_seed() == params["seed"]`))
	var configs []object
	for seed := 1; seed <= 6; seed++ {
		configs = append(configs, object{"seed": seed, "params": object{"seed": seed}})
	}
	writeStudy(home, object{"python": harness.Setting(t, harness.TorchSetting), "trials": nil, "configs": configs})
	require.Equal(t, map[string]int{"success": 6}, runStudy(home, "study.json").Outcomes)
}

func TestOnlyWhatIsImportedOrListedIsKept(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "RIG_PASSWORD=hunter2hunter2", "PYTHONPATH="+home.Path("src/.venv/site-packages"))
	for _, name := range []string{
		"src/early.py", "src/later/on.py", "src/deeper.py", "src/plugins/chosen.py", "lib/shared.py", "src/.venv/site-packages/installed.py",
		"src/secrets_of_the_rig.py", "src/only_as_a_script.py", "data/a.csv", "data/more/b.csv", "data/.hidden", "notes.txt",
	} {
		home.Write(name, "")
	}
	home.Write("src/later/on.py", "import deeper\n")
	home.Write("src/main.py", "\ufeffimport importlib, pathlib, sys\r\nimport early, installed\r\n"+`
sys.path.append(str(pathlib.Path(__file__).resolve().parent.parent / "lib"))
import shared
sys.modules["as.an.old.pickle.names.early"] = early

def run(sim, params):
    from later import on
    importlib.import_module("plugins.chosen")
    return pathlib.Path("../data/more/b.csv").exists() and not pathlib.Path("secrets_of_the_rig.py").exists()

if __name__ == "__main__":
    import only_as_a_script
`)
	writeStudy(home, object{"program": "src/main.py", "files": []string{"data", `src\plugins\*.py`, "**/shared.py"}})
	require.Equal(t, map[string]int{"success": 4}, runStudy(home, "study.json").Outcomes)
	require.Equal(t, []string{
		"data/a.csv", "data/more/b.csv", "lib/shared.py", "src/deeper.py", "src/early.py", "src/later/on.py", "src/main.py", "src/plugins/chosen.py",
	}, exportedFiles(home, home.Store))
	require.NotContains(t, home.MustRun("log", home.Store, "--json"), "hunter2")
	require.NoDirExists(t, home.Path("src/__pycache__"))
}

func TestAnEditOfAPackageOnTheImportPathMakesAnotherProgram(t *testing.T) {
	t.Parallel()
	for name, layout := range map[string]struct {
		program string
		files   any
		isKept  bool
		isLazy  bool
	}{
		"below the program":     {program: "main.py", isKept: true},
		"around the program":    {program: "src/ctl/main.py", isKept: true},
		"elsewhere and listed":  {program: "scripts/main.py", files: []string{"src/ctl"}, isKept: true},
		"elsewhere, not listed": {program: "scripts/main.py"},
		"lazy and listed":       {program: "scripts/main.py", files: []string{"src/ctl"}, isKept: true, isLazy: true},
		"lazy, not listed":      {program: "scripts/main.py", isLazy: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			bare := home.Env
			home.Env = append(slices.Clip(bare), "PYTHONPATH="+home.Path("link"), "PYTHONDONTWRITEBYTECODE=1")
			home.Write("src/ctl/__init__.py", "")
			require.NoError(t, os.Symlink("src", home.Path("link")))
			source := body("from ctl import tuning", "sim.step(1, [tuning.GAIN])", "return str(tuning.GAIN)")
			if !layout.isLazy {
				source = "import ctl.tuning\n" + source
			}
			home.Write(layout.program, source)
			writeStudy(home, object{"program": layout.program, "files": layout.files})
			for _, gain := range []string{"1", "2"} {
				home.Write("src/ctl/tuning.py", "GAIN = "+gain+"\n")
				require.Equal(t, map[string]int{gain: 4}, runStudy(home, "study.json").Outcomes)
			}
			home.Write("src/ctl/tuning.py", "GAIN = 3\n")
			replay := []any{"replay", home.Store, "--python", testkit.Python(t)}
			if !layout.isKept {
				requireExit(home, 1, replay, "a file that was not kept")
				return
			}
			require.Contains(t, home.MustRun(replay...), "8 programs ran again")
			home.Env = bare
			require.Contains(t, home.MustRun(replay...), "8 programs ran again")
		})
	}
}

// editableFinder is how pip's editable install of a namespace package works: a hook for an entry of sys.path that is no folder.
const editableFinder = `import importlib.machinery, os, sys
def hook(entry):
    if entry != "placeholder":
        raise ImportError
    return importlib.machinery.FileFinder(os.environ["SOURCES"], (importlib.machinery.SourceFileLoader, [".py"]))
sys.path_hooks.insert(0, hook)
sys.path.append("placeholder")
`

func TestAPackageThatAnImportHookFindsIsKeptIfItIsListed(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "PYTHONPATH="+home.Path("site-packages"), "SOURCES="+home.Path("src"), "PYTHONDONTWRITEBYTECODE=1")
	home.Write("site-packages/sitecustomize.py", editableFinder)
	home.Write("src/acme/tuning.py", "GAIN = 1\n")
	home.Write("scripts/main.py", body("from acme import tuning", "return str(tuning.GAIN)"))
	writeStudy(home, object{"program": "scripts/main.py"})
	require.Equal(t, map[string]int{"1": 4}, runStudy(home, "study.json").Outcomes)
	writeStudy(home, object{"program": "scripts/main.py", "files": []string{"src"}})
	require.Equal(t, map[string]int{"1": 4}, runStudy(home, "study.json", "-o", "listed.bundle").Outcomes)
	home.Write("src/acme/tuning.py", "GAIN = 2\n")
	require.Contains(t, home.MustRun("replay", "listed.bundle", "--python", testkit.Python(t)), "4 programs ran again")
}

func TestWhatIsMissingIsNamedBeforeAnyTrial(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Write("data.txt", "1")
	for _, c := range []struct {
		source  string
		study   object
		phrases []string
	}{
		{body("pass"), object{"python": "python3.99"}, []string{`cannot run the Python "python3.99"`}},
		{body("pass"), object{"python": "venv/bin/python"}, []string{"venv/bin/python", "no such file"}},
		{body("pass"), object{"files": []string{"*.onnx"}}, []string{`matches "*.onnx"`}},
		{body("pass"), object{"python": nil, "files": []string{"data.txt"}}, []string{"files: goes with"}},
		{body("pass"), object{"program": "other.py"}, []string{"other.py: no such file"}},
		{"import numpy\nimport not_installed\n", nil, []string{`File "main.py", line 2`, "No module named 'not_installed'"}},
		{"def run(:\n", nil, []string{`File "main.py", line 1`, "SyntaxError"}},
		{"def main(): pass\n", nil, []string{"main.py must define run(sim, params)"}},
		{"open(__file__.replace('main.py', 'data.txt'))\n" + body("pass"), nil, []string{"data.txt", "its files lists"}},
	} {
		home.Write("main.py", c.source)
		writeStudy(home, c.study)
		requireExit(home, 2, []any{"run", "study.json", "--store", home.Store}, c.phrases...)
	}
	home.Write("bare/numpy.py", "raise ModuleNotFoundError(\"No module named 'numpy'\")\n")
	home.Env = append(home.Env, "PYTHONPATH="+home.Path("bare"))
	requireExit(home, 2, []any{"run", "study.json", "--store", home.Store}, "Python 3.10 or later with numpy", "No module named 'numpy'")
	require.Empty(t, home.MustRun("log", home.Store, "--runs", "--json"))
}
