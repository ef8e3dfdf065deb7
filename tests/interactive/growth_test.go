package interactive

import (
	"cmp"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

// With -v, the long version prints the figures of docs/viewer.md.
func TestPlaybackGrowsTheLogSlowly(t *testing.T) {
	t.Parallel()
	for _, model := range harness.Scale([]string{""}, []string{"", "mujoco/humanoid/humanoid.xml", "franka_emika_panda/scene.xml"}) {
		t.Run(cmp.Or(model, "pendulum"), func(t *testing.T) {
			t.Parallel()
			home, display := homeWithDisplay(t)
			flags := []string{"--viewer"}
			if model != "" {
				flags = append(flags, "--model", harness.Model(t, model))
			}
			home.Start(flags...).Stop()
			before := bytesInUse(t, home)

			server, began := home.Start(flags...), time.Now()
			first := server.Call("set_running", running("main", true))
			time.Sleep(harness.Scale(2*time.Second, time.Minute))
			keep(t, "playing-"+filepath.Base(t.Name()), display.Screenshot())
			last := server.Call("set_running", running("main", false))
			hours := time.Since(began).Hours()
			server.Stop()

			grown := bytesInUse(t, home) - before
			t.Logf("%.1f MB an hour, at %.3f of real time", grown/hours/1e6, last.Number("time")/(3600*hours))
			require.LessOrEqual(t, float64(last.Seq-first.Seq), 7200*hours+3)
			const besidesPlayback = 10e3
			require.Less(t, grown, besidesPlayback+20e6*hours)
			home.Replays()
		})
	}
}

// bytesInUse is what the database holds, indexes included. Its file grows in jumps that are too large to measure by.
func bytesInUse(t *testing.T, home *harness.Home) (bytes float64) {
	db, err := bolt.Open(filepath.Join(home.Store, "log.db"), 0, &bolt.Options{ReadOnly: true})
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.View(func(tx *bolt.Tx) error {
		stats := tx.Cursor().Bucket().Stats()
		bytes = float64(stats.LeafInuse + stats.BranchInuse)
		return nil
	}))
	return bytes
}
