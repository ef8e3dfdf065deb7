package evidence_test

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/note"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func publicKey(home *harness.Home) string {
	return strings.TrimSpace(home.MustRun("seal", "--public-key"))
}

func TestASealCatchesACutOrRewrittenLog(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, forger := harness.NewHome(t), harness.NewHome(t)
	home.Env = append(home.Env, "MUJOCO_MCP_KEY="+home.Path("keys/signing.key"))
	s := home.Start()
	load(s, "a", "pendulum")
	s.Stop()
	backup := copyStore(t, home.Store)
	s = home.Start()
	step := s.Call("step", args{"session_id": "a", "nsteps": 10})
	kept := home.Write("kept.seal", s.Call("get_provenance", args{"session_id": "a", "seal": true}).Get("seal").(string))
	printed := home.Write("printed.seal", home.MustRun("seal", home.Store))
	s.Call("step", args{"session_id": "a"})
	s.Stop()

	key, err := os.Stat(home.Path("keys/signing.key"))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), key.Mode().Perm())
	verifier, err := note.NewVerifier(publicKey(home))
	require.NoError(t, err)
	opened, err := note.Open([]byte(read(t, kept)), note.VerifierList(verifier))
	require.NoError(t, err, "a seal is a signed note")
	require.Equal(t, fmt.Sprint(step.Seq), strings.Split(opened.Text, "\n")[1])

	// The same physics under other words: neither the hashes nor a replay can tell.
	rewritten := withArguments(t, home.Store, step.Seq, `{"nsteps":"10","session_id":"a"}`)
	home.MustRun("replay", rewritten)
	for _, seal := range []string{kept, printed} {
		refused(t, home.Run("verify", home.Store, "--seal", seal), 0, "the seal matches", "proves nothing of the", "was not checked")
		refused(t, home.Run("verify", backup, "--seal", seal), 1, "cut short")
		refused(t, home.Run("verify", rewritten, "--seal", seal), 1, "rewritten")
	}
	refused(t, home.Run("verify", backup, rewritten), 0, "no seal was checked")

	resealed := home.Write("forged.seal", forger.MustRun("seal", rewritten))
	refused(t, home.Run("verify", rewritten, "--seal", resealed), 0, "was not checked")
	refused(t, home.Run("verify", rewritten, "--seal", resealed, "--signer", publicKey(home)), 1, "not by the expected key")
	refused(t, home.Run("verify", home.Store, "--seal", kept, "--signer", home.Write("key.txt", publicKey(home)+"\n")), 0, "signed by the expected key")
	edited := home.Write("edited.seal", strings.Replace(read(t, kept), fmt.Sprintf("\n%d\n", step.Seq), "\n1\n", 1))
	refused(t, home.Run("verify", backup, "--seal", edited), 1, "signature")

	// No slip turns a check off.
	refused(t, home.Run("verify", rewritten, "--seal", ""), 2, "--seal")
	refused(t, home.Run("verify", rewritten, "--seal", home.Write("empty", "")), 2, "not a seal")
	refused(t, home.Run("verify", rewritten, "--seal", resealed, "--signer", home.Path("empty")), 2, "--signer is empty")
	refused(t, home.Run("verify", rewritten, "--seal", resealed, "--signer", "missing.txt"), 2, "not a public key")
	refused(t, home.Run("verify", rewritten, "--signer", publicKey(home)), 2, "needs --seal")
}

func TestASealNeverPassesDamageOffAsSound(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "a", "pendulum")
	s.Call("step", args{"session_id": "a", "nsteps": 12345})
	s.Call("close_session", args{"session_id": "a"})
	s.Stop()
	damagedCopy := func() string {
		store := copyStore(t, home.Store)
		overwrite(t, filepath.Join(store, "log.db"), `"nsteps":12345`, `"nsteps":12346`)
		return store
	}
	require.Empty(t, home.Run("seal", home.Store).Stderr)
	small := home.Run("seal", damagedCopy())
	refused(t, small, 1, "do not match")
	require.Empty(t, small.Stdout)

	store := testkit.Must(eventlog.Open(t.Context(), home.Store))
	for range 32 {
		noise := make([]byte, 1<<20)
		_, _ = rand.Read(noise)
		e := &eventlog.Event{Tool: "filler"}
		e.ArgumentsBlob = e.Attach(noise)
		require.NoError(t, store.Write(e))
	}
	require.NoError(t, store.Close())
	damaged := damagedCopy()
	large := home.Run("seal", damaged)
	refused(t, large, 0, "were not checked", "verify")
	seal := home.Write("large.seal", large.Stdout)
	refused(t, home.Run("verify", damaged, "--seal", seal), 1, "do not match")
	refused(t, home.Run("verify", home.Store, "--seal", seal), 0, "the seal matches")
}
