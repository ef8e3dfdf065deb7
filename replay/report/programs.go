package report

import (
	"fmt"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// maxSourceBytes bounds the source that a page shows, of all its programs together.
const maxSourceBytes = 500_000

// program is a Python module that a run called.
type program struct {
	hash   content.Hash
	source string
}

// addProgram shows a call of a program by its name and its params, unless the run has too many programs.
func (d *detail) addProgram(row *call, arguments []byte) {
	var given struct {
		Program string      `json:"program"`
		Params  args.Object `json:"params"`
	}
	if args.DecodeKnown(arguments, &given) != nil || given.Program == "" {
		return
	}
	p := program{content.Sum([]byte(given.Program)), given.Program}
	if !slices.Contains(d.programs, p) {
		if len(d.programs) == maxPrograms {
			return
		}
		d.programs = append(d.programs, p)
	}
	row.program, row.arguments = &p, args.ClipTo(string(given.Params), excerptBytes)
}

// programsOf lists each program of the runs that have a section once.
func programsOf(runs []*run) (programs []program) {
	for _, run := range runs {
		if run.detail == nil {
			continue
		}
		for _, p := range run.detail.programs {
			if !slices.Contains(programs, p) {
				programs = append(programs, p)
			}
		}
	}
	return programs
}

func (p program) anchor() string { return "program-" + p.hash.Short() }

func (p program) link() g.Node {
	return h.A(h.Href("#"+p.anchor()), textf("program %s", p.hash.Short()))
}

func (r *Report) sources() g.Node {
	programs := programsOf(r.runs)
	if len(programs) == 0 {
		return nil
	}
	room := maxSourceBytes
	listings := g.Group{h.H2(text("Programs"))}
	for _, p := range programs {
		listings = append(listings, h.H3(h.ID(p.anchor()), textf("Program %s", p.hash.Short())),
			h.P(soft, text("SHA-256 "), code(p.hash.String())))
		if len(p.source) > room {
			listings = append(listings, h.P(text("The page has no room for it. "),
				code("mujoco-mcp export --format model"), text(" writes it out.")))
			continue
		}
		room -= len(p.source)
		listings = append(listings, p.listing())
	}
	return listings
}

// listing numbers the lines as a traceback does.
func (p program) listing() g.Node {
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(p.source, "\ufeff"))
	var numbered strings.Builder
	for i, line := range strings.Split(strings.TrimRight(source, "\n"), "\n") {
		fmt.Fprintf(&numbered, "%4d  %s\n", i+1, line)
	}
	return h.Pre(h.Class("code"), excerpt(numbered.String(), 2*maxSourceBytes))
}
