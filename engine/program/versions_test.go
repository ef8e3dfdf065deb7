package program

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/builtin"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

var update = flag.Bool("update", false, "rewrite the snapshot of the language's unreleased version")

// released has the SHA-256 of the snapshot of each version that users have. A release adds its own.
var released = map[object.Version]string{
	1: "25f4bfd9db73365f9ee9215cc0f11c74b04286f65d3cbb0f6efc3fd8b3a92ed9",
	2: "3500274128d4a07fc44cde598e53491e1c914fafadfe1ac1ce972c41572552c5",
}

// rulesWith has rules under which programs run in each version.
var rulesWith = map[object.Version]int{1: 2, 2: 3}

// snapshot describes a version. A key that starts with "name" is something that programs can name. Any other is a
// piece of the corpus, with the work that it costs and what it prints.
type snapshot map[string]string

func TestEachVersionOfTheLanguageIsAsItsSnapshotSays(t *testing.T) {
	require.EqualValues(t, object.Latest, engine.CurrentRules.Language())
	for version := object.Version1; version <= object.Latest; version++ {
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) {
			t.Parallel()
			path, now := fmt.Sprintf("testdata/version%d.txt", version), takeSnapshot(t, version)
			digest, isReleased := released[version]
			advice := "if that is meant, run: go test ./engine/program -update"
			if isReleased {
				require.Equal(t, digest, sha(read(path)), "the snapshot of a released version must not be edited")
				advice = "recorded runs rely on this version: make the change in a later one, and add to the corpus without editing it"
			} else if *update {
				require.True(t, hasBaselineGonum(), "snapshots are taken on amd64, with GOAMD64=v1")
				require.NoError(t, os.WriteFile(path, []byte(now.String()), 0o644))
			}
			then := parseSnapshot(read(path))
			for key, was := range then {
				if is := now[key]; is != was && is != variesWithCPU {
					t.Errorf("%s\nwas: %s\n is: %s\n%s", key, was, is, advice)
				}
			}
			for key := range now {
				if isName := strings.HasPrefix(key, "name "); isName || !isReleased {
					assert.NotEmpty(t, then[key], "%s is new; %s", key, advice)
				}
			}
		})
	}
}

func read(path string) string { return string(testkit.Must(os.ReadFile(path))) }

func sha(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (s snapshot) String() string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(&text, "%s\t%s\n", key, s[key])
	}
	return text.String()
}

func parseSnapshot(text string) snapshot {
	s := snapshot{}
	for line := range strings.Lines(text) {
		key, description, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		s[key] = description
	}
	return s
}

func takeSnapshot(t *testing.T, version object.Version) snapshot {
	s, language := snapshot{}, python.At(version)
	empty := testkit.Must(language.Compile("run = None", ""))
	_, err := empty.Run(python.Options{}, func(t *thread, _ value) { s.addNames(t, language) })
	require.NoError(t, err)
	if version != object.Version1 {
		s["name of each attribute that object/lacking.txt refuses"] = sha(read("../python/object/lacking.txt"))
	}
	s.addScripts(t, language)
	s.addNumpyCases(t, language)
	s.addSimCases(t, version)
	return s
}

func (s snapshot) addNames(t *thread, language *python.Language) {
	for name, v := range builtin.Names() {
		s.addName(t, name, v)
	}
	for _, module := range pytest.SubsetOf(language).Modules {
		s["name "+module.Name] = "module"
		for _, name := range module.Names {
			s.addName(t, module.Name+"."+name, t.GetAttr(t.Import(module.Name), name))
		}
	}
	for name, typ := range map[string]*object.Type{
		"sim": simTypes[t.Version], "sim.step()": stepResultType.Type, "sim.ik()": solutionType.Type,
		"(generator)": object.GeneratorType, "(function)": object.FunctionType, "(method)": object.MethodType,
		"(dict view)": t.CallMethod(object.Of(t.NewDict()), "keys").Type(),
	} {
		s.addName(t, name, object.Of(typ))
	}
}

// addName describes a value, and the attributes of a class.
func (s snapshot) addName(t *thread, name string, v value) {
	s["name "+name] = describe(v)
	class, isClass := v.Object().(*object.Type)
	if !isClass {
		return
	}
	var attributes []string
	for _, owner := range append([]*object.Type{class}, class.Ancestors()...) {
		// A library's class may have a private base, which is listed nowhere else.
		if owner == class || strings.HasPrefix(owner.Name, "_") {
			for key, attribute := range owner.Attrs().All() {
				attributes = append(attributes, t.ToString(key)+parameters(attribute))
			}
		}
	}
	slices.Sort(attributes)
	s["name "+name] = strings.TrimSpace("class " + strings.Join(attributes, " "))
}

func describe(v value) string {
	if signature := parameters(v); signature != "" {
		return "function" + signature
	}
	if number, isNumber := v.Number(); isNumber {
		return fmt.Sprint(v.TypeName(), " ", number)
	}
	return v.TypeName()
}

// parameters is empty for what is not a function.
func parameters(v value) string {
	switch function := v.Object().(type) {
	case *object.Builtin:
		return strings.TrimPrefix(function.Signature, function.Name)
	case *object.Function:
		return "(" + strings.Join(function.Code.Names, ", ") + ")"
	}
	return ""
}

// variesWithCPU stands for the results of gonum, on a build where their last bits are not the snapshot's.
const variesWithCPU = "varies with the CPU"

var usesGonum = regexp.MustCompile(`\bla\.|linalg|polyfit|roots|\.r\b|multivariate_normal`)

func hasBaselineGonum() bool {
	return fmt.Sprintf("%x", ndarray.Digest()) == "eea3bd9fee1aefc9502ecd7e44dfeb8d5ee8398ef6f35eaf9f05f7483fd72966"
}

func (s snapshot) addResult(name, source string, work int64, printed string) {
	key := fmt.Sprintf("run %s %.8s", name, sha(source))
	s[key] = fmt.Sprintf("work %d, prints %.16s", work, sha(printed))
	if usesGonum.MatchString(source) && !hasBaselineGonum() {
		s[key] = variesWithCPU
	}
}

// measure runs a program, and adds the place and the kind of any failure to what it printed.
func measure(program *python.Program, host func(t *thread, run value)) (work int64, printed string) {
	var used *thread
	printed, err := program.Run(python.Options{}, func(t *thread, run value) {
		used = t
		host(t, run)
	})
	if stop, stopped := errors.AsType[*python.Error](err); stopped {
		printed += fmt.Sprintf("%s %s at line %d", stop.Name, stop.Limit, stop.Place().Line)
	}
	if used == nil {
		return 0, printed // it failed before the host's turn
	}
	return used.WorkDone(), printed
}

// addScripts runs the scripts that other tests compare with CPython.
func (s snapshot) addScripts(t *testing.T, language *python.Language) {
	for _, pattern := range []string{"testdata/*.py", "stdlib/testdata/*.py", "numpy/testdata/scripts/*.py"} {
		paths := testkit.Must(filepath.Glob("../python/" + pattern))
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			source := read(path)
			work, printed := measure(testkit.Must(language.Compile(source+"\nrun = None\n", "")), func(*thread, value) {})
			s.addResult(filepath.Base(path), source, work, printed)
		}
	}
}

func caseLines(path string) []string {
	return slices.DeleteFunc(strings.Split(read(path), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

// addNumpyCases has one entry for each line of cases.
func (s snapshot) addNumpyCases(t *testing.T, language *python.Language) {
	const folder = "../python/numpy/testdata/"
	prelude, paths := read(folder+"prelude.py"), testkit.Must(filepath.Glob(folder+"*/*.txt"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		for _, line := range caseLines(path) {
			source, cases := prelude, strings.Split(line, " ;; ")
			for _, c := range cases {
				last := strings.LastIndex(c, "; ") + 1
				source += fmt.Sprintf("@CASES.append\ndef case(v, n, b, M, R, T, odd, gaps, empty):\n    %sreturn %s\n", c[:last], c[last:])
			}
			program := testkit.Must(language.Compile(source, python.Entry))
			total, all := int64(0), ""
			for i := range cases {
				work, printed := measure(program, func(t *thread, run value) { t.Call(run, object.None, object.Int(int64(i))) })
				total, all = total+work, all+printed
			}
			s.addResult(fmt.Sprintf("%s: %.40s", filepath.Base(path), line), line, total, all)
		}
	}
}

const armModel = `<mujoco><worldbody><geom type="plane" size="1 1 1" pos="0 0 -1"/>
<body name="arm"><joint name="hinge"/><geom name="rod" size=".1"/><site name="tip"/></body>
</worldbody><actuator><motor name="motor" joint="hinge"/></actuator><sensor><jointpos name="angle" joint="hinge"/></sensor></mujoco>`

// simCase is an engine.Runner that prints one expression, or the exception that it raises.
type simCase struct{ expression, result string }

func (*simCase) Check(engine.Rules) error { return nil }

func (c *simCase) Run(driver *engine.Driver) error {
	const template = "import numpy as np\ndef run(sim, params):\n    try: print((%s))\n    except Exception as e: print(repr(e))\n"
	program, err := compiled(fmt.Sprintf(template, c.expression), driver.Sim.Rules())
	if err == nil {
		work, printed := measure(program, func(t *thread, run value) { t.Call(run, newSim(t, driver), object.None) })
		c.result = fmt.Sprintf("work %d, prints %s", work, strings.TrimSpace(printed))
	}
	return err
}

func (s snapshot) addSimCases(t *testing.T, version object.Version) {
	model := testkit.Must(mjspec.Compile("/arm.xml", []string{"/arm.xml"}, func(string) ([]byte, bool) { return []byte(armModel), true }))
	defer model.Close()
	sim := testkit.Must(engine.NewSim(&engine.Model{Model: variant.NewOriginal(model)}, configs.Config{}))
	defer sim.Close()
	rules := testkit.Must(engine.RulesOf(rulesWith[version]))
	require.EqualValues(t, version, rules.Language())
	for _, line := range caseLines("testdata/sim.txt") {
		c := &simCase{expression: line}
		testkit.Must(sim.Apply(&engine.Reset{}, &engine.Watch{Rules: &rules}))
		testkit.Must(sim.Apply(&engine.Script{Runner: c}, nil))
		s["sim "+line] = c.result
	}
}
