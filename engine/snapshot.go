package engine

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const (
	snapshotFormat = 1
	// maxDerivedBytes bounds what a snapshot's compressed sleep state may expand to.
	maxDerivedBytes = 256 << 20
)

// Snapshot is a State as JSON that stays exact through other languages' JSON libraries.
// Its lists are as long as the model makes them, so only the size of a request bounds them.
type Snapshot struct {
	Format    int       `json:"format" required:"true" doc:"Pass the reply of mujoco_get_snapshot unchanged."`
	SessionID string    `json:"session_id"`
	Time      *float64  `json:"time"`
	Steps     int64     `json:"steps" required:"true" min:"0"`
	State     []float64 `json:"state" required:"true" most:"1e9"`
	Ctrl      []float64 `json:"ctrl" required:"true" most:"1e9"`
	Guard     Guard     `json:"guard" required:"true"`
	Sleep     *Sleep    `json:"sleep,omitzero"`
	// Components says what the numbers of State are, unless those are the ones of MuJoCo 3.12.
	Components []Component `json:"components,omitempty"`
	// Parts has the further parts of the state by name, as little-endian doubles in base64.
	Parts         map[string]string `json:"parts,omitempty"`
	MuJoCoVersion string            `json:"mujoco_version" required:"true"`
	ModelSHA256   string            `json:"model_sha256" required:"true"`
	ConfigSHA256  string            `json:"config_sha256" required:"true"`
	StateHash     string            `json:"state_hash" required:"true"`
	// Config only serves to explain a mismatch of ConfigSHA256.
	Config args.Object `json:"config"`
	// NegativeZeros indexes State followed by Ctrl, since JavaScript writes -0 as 0.
	NegativeZeros []int `json:"negative_zeros,omitempty" min:"0" most:"1e9"`
}

// Guard is the latch in a snapshot.
type Guard struct {
	Tripped bool   `json:"tripped"`
	Trip    *Latch `json:"trip,omitzero"`
}

// Sleep is the extra state of a model whose trees can sleep.
type Sleep struct {
	TreeAsleep []int32 `json:"tree_asleep"`
	// Derived is little-endian doubles, deflated, in base64. The state hash does not cover them.
	Derived       string `json:"derived"`
	DerivedSHA256 string `json:"derived_sha256"`
}

// Snapshot captures the current state.
func (s *Sim) Snapshot() *Snapshot {
	state, config := s.State(), *s.Config()
	config.Metadata = nil
	snapshot := &Snapshot{
		Format: snapshotFormat, Time: new(s.Time()), Steps: state.Steps,
		State: slices.Clone(state.Physics.Integration), Ctrl: slices.Clone(state.Ctrl),
		Guard: Guard{state.Latch != nil, state.Latch}, MuJoCoVersion: mujoco.Version(),
		ModelSHA256: s.Model.Hash.String(), ConfigSHA256: config.Hash().String(),
		StateHash: s.Hash().String(), Config: config.JSON(),
	}
	if mujoco.StateMask != wholeMask {
		snapshot.Components = s.layout().Components
	}
	for i, value := range slices.Concat(snapshot.State, snapshot.Ctrl) {
		if value == 0 && math.Signbit(value) {
			snapshot.NegativeZeros = append(snapshot.NegativeZeros, i)
		}
	}
	for _, part := range state.packParts(true) {
		snapshot.Parts = merged(snapshot.Parts, map[string]string{part.Name: base64.StdEncoding.EncodeToString(part.Values)})
	}
	if s.Model.Sleeps {
		derived := appendReals(nil, state.Physics.Derived)
		snapshot.Sleep = &Sleep{slices.Clone(state.Physics.TreeAsleep), deflate(derived), content.Sum(derived).String()}
	}
	return snapshot
}

// Restore returns to a snapshot.
type Restore struct {
	Snapshot Snapshot `json:"snapshot" required:"true" brief:"true" doc:"The reply of mujoco_get_snapshot, unchanged."`
}

func (c *Restore) apply(s *Sim, _ *Watch) (Outcome, error) {
	if err := c.Snapshot.checkFits(s); err != nil {
		return Outcome{}, err
	}
	state, err := c.Snapshot.state()
	if err != nil {
		return Outcome{}, fmt.Errorf("the snapshot was changed or damaged after it was taken (%w); "+
			"pass it unchanged, and edit with mujoco_set_state afterwards", err)
	}
	if version := c.Snapshot.MuJoCoVersion; version != mujoco.Version() {
		if state, err = s.Fit(state, Layout{version, wholeMask, c.Snapshot.Components}); err != nil {
			return Outcome{}, fmt.Errorf("the snapshot is from MuJoCo %s, and %w", args.Clip(version), err)
		}
	}
	return Outcome{}, s.setState(state.forNewRun())
}

func (snapshot *Snapshot) checkFits(s *Sim) error {
	switch {
	case snapshot.Format != snapshotFormat:
		return fmt.Errorf("the snapshot has format %d, and this release reads format %d", snapshot.Format, snapshotFormat)
	case snapshot.ModelSHA256 != s.Model.Hash.String():
		return fmt.Errorf("the model differs: the snapshot's model_sha256 is %s, and this session's is %s; "+
			"load the snapshot's model first",
			args.Clip(snapshot.ModelSHA256), s.Model.Hash)
	case snapshot.ConfigSHA256 == s.Config().Hash().String():
		return nil
	}
	var differences []string
	if theirs, err := configs.Parse(snapshot.Config); err == nil {
		for _, change := range configs.Compare(theirs, *s.Config()) {
			if !strings.HasPrefix(change.Key, "metadata") {
				differences = append(differences, fmt.Sprintf("%s is %s in the snapshot and %s here",
					change.Key, change.A, change.B))
			}
		}
	}
	return fmt.Errorf("the config differs (%s); call mujoco_configure_experiment with the snapshot's config first",
		args.List(differences))
}

// Check reports whether the snapshot's contents have the hashes that it gives.
func (snapshot *Snapshot) Check() error {
	_, err := snapshot.state()
	return err
}

func (snapshot *Snapshot) state() (*State, error) {
	numbers := slices.Concat(snapshot.State, snapshot.Ctrl)
	for _, i := range snapshot.NegativeZeros {
		if i >= len(numbers) || numbers[i] != 0 {
			return nil, errors.New("negative_zeros does not match state")
		}
		numbers[i] = math.Copysign(0, -1)
	}
	state := &State{Ctrl: numbers[len(snapshot.State):], Steps: snapshot.Steps, Latch: snapshot.Guard.Trip}
	state.Physics.Integration = numbers[:len(snapshot.State)]
	if sleep := snapshot.Sleep; sleep != nil {
		derived, err := inflate(sleep.Derived)
		if err != nil || content.Sum(derived).String() != sleep.DerivedSHA256 {
			return nil, errors.New("its sleep state does not match derived_sha256")
		}
		state.Physics.TreeAsleep, state.Physics.Derived = sleep.TreeAsleep, parseReals(derived)
	}
	for name, text := range snapshot.Parts {
		values, err := base64.StdEncoding.DecodeString(text)
		if err == nil {
			err = state.unpackParts([]packedPart{{name, values}})
		}
		if err != nil {
			return nil, err
		}
	}
	if len(snapshot.State) == 0 || snapshot.Time != nil && *snapshot.Time != snapshot.State[0] {
		return nil, errors.New("its time is not that of its state")
	}
	if state.Hash().String() != snapshot.StateHash || snapshot.Guard.Tripped != (state.Latch != nil) {
		return nil, errors.New("its contents do not match its state_hash")
	}
	return state, nil
}

func deflate(data []byte) string {
	var packed bytes.Buffer
	writer, _ := flate.NewWriter(&packed, flate.BestSpeed) // the level is valid, and a buffer takes any write
	_, _ = writer.Write(data)
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func inflate(text string) ([]byte, error) {
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(text))
	return io.ReadAll(io.LimitReader(flate.NewReader(packed), maxDerivedBytes))
}
