package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/shared"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// NewProject makes a Home whose servers get no --store, and so share the default one, which Store names.
func NewProject(t testing.TB) *Home {
	t.Helper()
	h := NewHome(t)
	h.isDefault = true
	first := h.Spawn()
	h.Store = first.Store()
	first.Stop()
	return h
}

// Said waits for a line on stderr that matches a pattern, and returns its first group.
func (p *Process) Said(pattern string) string {
	p.home.T.Helper()
	line := regexp.MustCompile(pattern)
	var found []string
	testkit.Await(p.home.T, "the server to say "+pattern, func() bool {
		exited := p.HasExited()
		found = line.FindStringSubmatch(p.Stderr())
		require.False(p.home.T, found == nil && exited, "the server ended: %s", p.Stderr())
		return found != nil
	})
	return found[1]
}

// HasExited reports whether the process has ended.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Store is the one that the server says it records to.
func (p *Process) Store() string { return p.Said(`recording to (.+)\n`) }

// Host is the id of the shared process that serves this one's client.
func (p *Process) Host() int { return testkit.Must(strconv.Atoi(p.Said(`served by process (\d+)`))) }

// AwaitHosts waits until no shared process of this home is left.
func (h *Home) AwaitHosts() { awaitHosts(h.T, h.Dir) }

func awaitHosts(t testing.TB, home string) {
	_ = filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != shared.LockName {
			return nil // a test may have made a folder unreadable
		}
		lock := testkit.Must(os.Open(path))
		defer lock.Close()
		testkit.Await(t, "the shared process to exit", func() bool {
			return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
		})
		return nil
	})
}
