// Package errata covers each way in which a release gave wrong physics. New runs must give the right
// value. Runs that the release recorded must replay as they did, and say that they met the fault.
package errata

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

type object = harness.Args

// example is a file in testdata/cases: a model, and what to do with it to meet one fault.
type example struct {
	// Name is the file's, without its extension.
	Name string
	// XML is the model. Edited is the model as the change should leave it, and Part is one to attach.
	XML, Edited, Part string
	// Load has further arguments for mujoco_load_model.
	Load        object
	Set, Config object
	Ctrl        []float64
	Steps       int
	Timestep    float64
	// Force is applied to Body.
	Body  string
	Force []float64
	// Pos is a target for the site "t".
	Pos       []float64
	Reachable bool
}

// examples reads the cases whose file names match a pattern. A URDF file is only a model.
func examples(t *testing.T, pattern string) (found []example) {
	for _, path := range testkit.Must(filepath.Glob("testdata/cases/" + pattern)) {
		text := testkit.Must(os.ReadFile(path))
		e := example{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
		if filepath.Ext(path) == ".urdf" {
			e.XML = string(text)
		} else {
			require.NoError(t, json.Unmarshal(text, &e), path)
		}
		found = append(found, e)
	}
	require.NotEmpty(t, found, pattern)
	return found
}

// session makes calls in one session.
type session struct {
	*harness.Server
	id string
}

func (s session) with(arguments object) object {
	all := object{"session_id": s.id}
	for name, value := range arguments {
		all[name] = value
	}
	return all
}

func (s session) do(tool string, arguments object) *harness.Reply {
	return s.Call(tool, s.with(arguments))
}

// load opens a session on a model's text. options are further arguments of the call.
func load(server *harness.Server, id, xml string, options object) (session, *harness.Reply) {
	s := session{server, id}
	arguments := s.with(options)
	arguments["xml_string"] = xml
	return s, s.Call("load_model", arguments)
}

// openOldStore unpacks a store that 0.2.0 recorded, as the store of a new home.
func openOldStore(t *testing.T, path string) *harness.Home {
	archive := testkit.Must(zip.OpenReader(path))
	defer archive.Close()
	h := harness.NewHome(t)
	require.NoError(t, os.CopyFS(h.Store, archive))
	return h
}

// notice is an item of "errata" in the output of replay.
type notice struct {
	Fault    string
	Runs     []uint64
	RunCount int `json:"run_count"`
}

// noticeOf replays the home's store, and returns what it says of the fault whose text has the phrase. flags choose runs.
func noticeOf(h *harness.Home, phrase string, flags ...any) notice {
	var result struct{ Errata []notice }
	require.NoError(h.T, json.Unmarshal([]byte(h.MustRun(append([]any{"replay", h.Store, "--json"}, flags...)...)), &result))
	for _, n := range result.Errata {
		if strings.Contains(n.Fault, phrase) {
			return n
		}
	}
	return notice{}
}
