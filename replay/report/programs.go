package report

import (
	"fmt"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// maxSourceBytes bounds the source that a page shows, of all its programs together.
const maxSourceBytes = 500_000

// program is a Python module that a run called. hash is its program_sha256 under real Python, and otherwise its text's.
type program struct {
	hash  content.Hash
	files []programFile
	// python describes the real one under which it ran, if it did.
	python string
}

// programFile has no Path if it is the text of a built-in program, and no source if it is data, or too long to show.
type programFile struct {
	content.SourceFile
	source string
}

func (p program) is(other program) bool { return p.hash == other.hash }

// addProgram shows a call of a program by its name and its params, unless the run has too many programs.
func (d *detail) addProgram(log *eventlog.Log, row *call, arguments []byte) (err error) {
	var given struct {
		Program string      `json:"program"`
		Params  args.Object `json:"params"`
	}
	isReal := !row.Python.IsZero() && len(row.Code) > 0
	if args.DecodeKnown(arguments, &given) != nil || given.Program == "" && !isReal {
		return nil //nolint:nilerr // it was refused, and is shown as it was sent
	}
	p := program{hash: content.Sum([]byte(given.Program))}
	p.files = []programFile{{content.SourceFile{Hash: p.hash, Size: int64(len(given.Program))}, given.Program}}
	if isReal {
		p = program{hash: row.Code[0]}
	}
	if !slices.ContainsFunc(d.programs, p.is) {
		if len(d.programs) == maxPrograms {
			return nil
		}
		if isReal {
			err = p.readCode(log, row.Event)
		}
		d.programs = append(d.programs, p)
	}
	row.program, row.arguments = &p, args.ClipTo(string(given.Params), excerptBytes)
	return err
}

// readCode fills in a program that ran under real Python.
func (p *program) readCode(log *eventlog.Log, e *eventlog.Event) error {
	python, err := programs.InterpreterOf(log, e)
	if err != nil {
		return err
	}
	p.python = python.String()
	listing, err := log.Sources(p.hash)
	room := int64(maxSourceBytes)
	for i := 0; err == nil && i < len(listing.Files); i++ {
		file := listing.Files[i]
		var source []byte
		if (i == 0 || strings.HasSuffix(file.Path, ".py")) && file.Size >= 0 && file.Size <= room {
			source, err = log.SmallBlob(file.Hash, file.Size)
			room -= file.Size
		}
		p.files = append(p.files, programFile{file, strings.ToValidUTF8(string(source), "\uFFFD")})
	}
	return err
}

// programsOf lists each program of the runs that have a section once.
func programsOf(runs []*run) (called []program) {
	for _, run := range runs {
		if run.detail == nil {
			continue
		}
		for _, p := range run.detail.programs {
			if !slices.ContainsFunc(called, p.is) {
				called = append(called, p)
			}
		}
	}
	return called
}

func (p program) anchor() string { return "program-" + p.hash.Short() }

func (p program) link() g.Node {
	return h.A(h.Href("#"+p.anchor()), textf("program %s", p.hash.Short()))
}

func (r *Report) sources() g.Node {
	called := programsOf(r.runs)
	if len(called) == 0 {
		return nil
	}
	const mostFiles = 100
	room := maxSourceBytes
	listings := g.Group{h.H2(text("Programs"))}
	for _, p := range called {
		listings = append(listings, h.H3(h.ID(p.anchor()), textf("Program %s", p.hash.Short())),
			h.P(soft, text("SHA-256 "), code(p.hash.String())), g.If(p.python != "", h.P(text("It ran under "+p.python+"."))))
		for _, file := range p.files[:min(len(p.files), mostFiles)] {
			if file.Path != "" {
				listings = append(listings, h.P(code(file.Path), textf(": %s, SHA-256 %s", wording.Size(file.Size), file.Hash.Short())))
			}
			if len(file.source) > room {
				listings = append(listings, h.P(text("The page has no room for it. "),
					code("mujoco-mcp export --format model"), text(" writes it out.")))
			} else if file.source != "" {
				room -= len(file.source)
				listings = append(listings, file.listing())
			}
		}
		if more := len(p.files) - mostFiles; more > 0 {
			listings = append(listings, h.P(textf("It has %s.", wording.Count(more, "more file"))))
		}
	}
	return listings
}

// listing numbers the lines as a traceback does.
func (f programFile) listing() g.Node {
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(f.source, "\ufeff"))
	var numbered strings.Builder
	for i, line := range strings.Split(strings.TrimRight(source, "\n"), "\n") {
		fmt.Fprintf(&numbered, "%4d  %s\n", i+1, line)
	}
	return h.Pre(h.Class("code"), excerpt(numbered.String(), 2*maxSourceBytes))
}
