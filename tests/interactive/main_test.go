// Package interactive tests what lies outside the engine: the window, pictures and Isaac Sim.
package interactive

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

type args = harness.Args

// picturesSetting names a folder in which to keep the tests' pictures.
const picturesSetting = "MUJOCO_MCP_TEST_PICTURES"

func TestMain(m *testing.M) { harness.Main(m) }

var building sync.Mutex

// homeWithDisplay has a screen of its own, and the window's program beside the server's.
func homeWithDisplay(t *testing.T) (*harness.Home, *viewertest.Display) {
	display := viewertest.StartDisplay(t)
	building.Lock()
	defer building.Unlock()
	viewertest.BuildWindow(t, filepath.Dir(harness.Binary))
	home := harness.NewHome(t)
	home.Env = append(home.Env, "DISPLAY="+display.Name)
	return home, display
}

func on(id string) args { return args{"session_id": id} }

func running(id string, is bool) args { return args{"session_id": id, "running": is} }

// awaitState returns the first state of the session "main" of which holds is true.
func awaitState(t *testing.T, server *harness.Server, what string, holds func(*harness.Reply) bool) (state *harness.Reply) {
	t.Helper()
	testkit.Await(t, what, func() bool {
		state = server.Call("get_state", on("main"))
		return holds(state)
	})
	return state
}

func is(field string, value any) func(*harness.Reply) bool {
	return func(state *harness.Reply) bool { return state.Get(field) == value }
}

func later(seconds float64) func(*harness.Reply) bool {
	return func(state *harness.Reply) bool { return state.Number("time") > seconds }
}

func decode(t *testing.T, reply *harness.Reply) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(reply.PNG))
	require.NoError(t, err)
	return picture
}

func keep(t *testing.T, name string, picture image.Image) image.Image {
	if dir := os.Getenv(picturesSetting); dir != "" {
		var encoded bytes.Buffer
		require.NoError(t, png.Encode(&encoded, picture))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".png"), encoded.Bytes(), 0o644))
	}
	return picture
}
