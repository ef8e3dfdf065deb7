package durability

import (
	"bytes"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// disk follows a store's folder from one write point to the next, and knows what has been synced.
type disk struct {
	dir   string
	files []*diskFile
	// names holds, for each name, the files that it has had since the folder's last sync. nil is none.
	names map[string][]*diskFile
}

type diskFile struct {
	*os.File
	// versions starts with the contents at the last sync.
	versions [][]byte
}

func (d *disk) file(path string) *diskFile {
	opened, err := os.Open(path)
	if err != nil {
		return nil
	}
	for _, known := range d.files {
		if os.SameFile(testkit.Must(known.Stat()), testkit.Must(opened.Stat())) {
			_ = opened.Close()
			return known
		}
	}
	d.files = append(d.files, &diskFile{opened, [][]byte{nil}})
	return d.files[len(d.files)-1]
}

func (d *disk) observe() {
	for _, name := range []string{"log.db", "log.db.new", "journal.0", "journal.0.new", "journal.1", "journal.1.new"} {
		if d.names[name] == nil {
			d.names[name] = []*diskFile{nil}
		}
		f := d.file(filepath.Join(d.dir, name))
		if d.names[name] = slices.Compact(append(d.names[name], f)); f != nil {
			now := make([]byte, testkit.Must(f.Stat()).Size())
			testkit.Must(io.ReadFull(io.NewSectionReader(f, 0, int64(len(now))), now))
			f.versions = slices.CompactFunc(append(f.versions, now), bytes.Equal)
		}
	}
}

func (d *disk) sync(path string) {
	if path != d.dir {
		if f := d.file(path); f != nil {
			f.versions = f.versions[len(f.versions)-1:]
		}
		return
	}
	for name, files := range d.names {
		d.names[name] = files[len(files)-1:]
	}
}

// cut returns what a power cut may leave: each name, size and sector as it was at any time since its last sync.
// choose picks one of n such times, the first being that of the sync.
func (d *disk) cut(choose func(n int) int) map[string][]byte {
	const sectorBytes = 512
	left := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(d.names)) {
		f := d.names[name][choose(len(d.names[name]))]
		if f == nil {
			continue
		}
		if left[name] = f.versions[0]; len(f.versions) == 1 {
			continue
		}
		left[name] = make([]byte, len(f.versions[choose(len(f.versions))]))
		for at := 0; at < len(left[name]); at += sectorBytes {
			if version := f.versions[choose(len(f.versions))]; at < len(version) {
				copy(left[name][at:], version[at:min(at+sectorBytes, len(version))])
			}
		}
	}
	return left
}

type powerCut struct {
	point    writePoint
	left     map[string][]byte
	receipts []harness.Receipt
}

func TestAPowerCutAtEachWritePoint(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for i, s := range scenarios {
		for round := range harness.Scale(1, 5) {
			t.Run(s.name+" "+s.mode, func(t *testing.T) {
				t.Parallel()
				cuts := recordCuts(t, s, seeded(t, round*len(scenarios)+i))
				require.Greater(t, len(cuts), 30)
				t.Log(len(cuts), "power cuts")
				for _, cut := range cuts {
					t.Run(cut.point.String(), cut.check)
				}
			})
		}
	}
}

func recordCuts(t *testing.T, s scenario, random *rand.Rand) (cuts []powerCut) {
	p := newPlay(t, s.mode)
	d := &disk{dir: p.home.Store, names: map[string][]*diskFile{}}
	var mu sync.Mutex
	p.run(s, func(point writePoint) syscall.Errno {
		mu.Lock()
		defer mu.Unlock()
		// In interval mode a cut may lose what was acknowledged.
		var receipts []harness.Receipt
		if s.mode == "always" {
			receipts = p.all()
		}
		d.observe()
		nothingUnsynced := func(int) int { return 0 }
		ways := []func(int) int{nothingUnsynced, random.IntN}
		for _, choose := range harness.Scale(ways[random.IntN(2):][:1], ways) {
			cuts = append(cuts, powerCut{point, d.cut(choose), receipts})
		}
		if point.isSync() {
			d.sync(point.path)
		}
		return 0
	})
	mu.Lock()
	defer mu.Unlock()
	for _, f := range d.files {
		require.NoError(t, f.Close())
	}
	return cuts
}

func (c powerCut) check(t *testing.T) {
	dir := t.TempDir()
	for name, data := range c.left {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	store, err := eventlog.Open(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, store.Close())
	requireKept(t, dir, c.receipts)
}
