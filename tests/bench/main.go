// Command bench measures mujoco-mcp beside a lean Python server that records nothing, and beside
// bare mj_step. The things that it compares take turns, so that a busy machine slows them alike.
// It runs from the repository's root and prints Markdown. Arguments choose sections.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type section struct {
	name, title string
	run         func(*bench)
}

var sections = []section{
	{"calls", "One step a call", (*bench).calls},
	{"http", "16 HTTP clients on 16 sessions", (*bench).httpLoad},
	{"physics", "5,000 steps in a call, and replay", (*bench).physics},
	{"study", "Studies", (*bench).studies},
	{"experiments", "Studies of programs", (*bench).experiments},
	{"report", "Reports", (*bench).reports},
	{"slow", "A slow disk", (*bench).slowDisk},
	{"programs", "Programs", (*bench).programs},
	{"tapes", "Tapes", (*bench).tapes},
	{"python", "Real Python", (*bench).realPython},
	{"record", "Recording a script", (*bench).recording},
	{"search", "Searches", (*bench).searches},
	{"optimizers", "Searches beside other optimizers", (*bench).optimizers},
	{"start", "Starting, loading and memory", (*bench).starting},
	{"tools", "Every tool", (*bench).everyTool},
	{"scale", "Large logs", (*bench).scale},
	{"viewer", "The viewer and Isaac's log", (*bench).viewer},
}

// bench is what the sections share. Any failure ends the program, since a figure from a failed call means nothing.
type bench struct {
	binary, python, models string
	// dir holds stores and caches. It is under the working directory, because /tmp may not be a disk.
	dir     string
	stores  int
	started []*process
}

// failure is the panic by which must ends the run, so that servers and files are cleaned up.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 3 && os.Args[1] == floorFlag {
		serveFloor(os.Args[2])
		return
	}
	if err := run(os.Args[1:]); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(chosen []string) (err error) {
	for _, name := range chosen {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name }) {
			return fmt.Errorf("no section %q; docs/performance.md lists them", name)
		}
	}
	b := &bench{python: os.Getenv("MUJOCO_MCP_TEST_PYTHON"), models: os.Getenv("MUJOCO_MCP_TEST_MODELS")}
	if b.python == "" {
		return fmt.Errorf("set MUJOCO_MCP_TEST_PYTHON to a Python that has the mujoco and mcp packages")
	}
	defer func() {
		b.stopAll()
		_ = os.RemoveAll(b.dir)
		if cause := recover(); cause != nil {
			failed, ours := cause.(failure)
			if err = failed.error; !ours {
				panic(cause)
			}
		}
	}()
	b.binary = must(filepath.Abs(cmp.Or(os.Getenv("MUJOCO_MCP_TEST_BINARY"), "bin/mujoco-mcp")))
	b.dir = must(os.MkdirTemp(filepath.Dir(b.binary), "bench-"))
	fmt.Printf("%s/%s, %d cores. A small write and a sync take %v on this disk.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), short(b.syncLatency()))
	if b.models == "" {
		fmt.Println("MUJOCO_MCP_TEST_MODELS is not set, so only the samples are measured.")
	}
	for _, s := range sections {
		if len(chosen) == 0 || slices.Contains(chosen, s.name) {
			fmt.Printf("\n## %s\n", s.title)
			s.run(b)
			b.stopAll()
		}
	}
	return nil
}

// model is a model to measure. Body can be guarded, if it is set.
type model struct{ name, path, body string }

var knownModels = []model{
	{"pendulum", "samples/pendulum.xml", "pole"},
	{"peg", "samples/peg.xml", "peg"},
	{"humanoid", "mujoco/humanoid/humanoid.xml", "torso"},
	{"Panda", "franka_emika_panda/scene.xml", "link7"},
	{"flex", "mujoco/flex/trilinear.xml", "softbody_0_0_0"},
	{"hand", "wonik_allegro/scene_right.xml", "object"},
}

// pick returns those of the named models that are at hand.
func (b *bench) pick(names ...string) (models []model) {
	for _, m := range knownModels {
		folder := b.models
		if strings.HasPrefix(m.path, "samples/") {
			folder = "."
		}
		if slices.Contains(names, m.name) && folder != "" {
			m.path = must(filepath.Abs(filepath.Join(folder, m.path)))
			models = append(models, m)
		}
	}
	return models
}

// largest is the last of the named models that is at hand.
func (b *bench) largest(names ...string) model {
	models := b.pick(append(names, "peg")...)
	return models[len(models)-1]
}
