package engine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/noise"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/ndarray"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/portable"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Fingerprint identifies an engine. Two engines with equal fingerprints give equal bits.
// That of a recorded script has no hashes, and counts as different from every other.
type Fingerprint struct {
	MuJoCoVersion string       `json:"mujoco_version" msgpack:"mujoco"`
	Platform      string       `json:"platform" msgpack:"platform"`
	Library       content.Hash `json:"library_sha256" msgpack:"library"`
	Plugins       content.Hash `json:"plugins_sha256" msgpack:"plugins"`
	// Reference hashes a short trajectory and samples of the C library's maths, which vary with the CPU.
	Reference content.Hash `json:"reference_sha256" msgpack:"reference"`
	// GoMaths hashes samples of the maths that Go does for noise, draws and programs. Format 1 did not record it.
	GoMaths content.Hash `json:"go_maths_sha256,omitzero" msgpack:"go_maths"`
}

// Reach says which of an engine's optional parts can affect a result.
type Reach struct{ Plugins, GoMaths bool }

// Differences says in what f, a recorded engine, differs from current, as far as that can affect a result.
func (f Fingerprint) Differences(current Fingerprint, reach Reach) string {
	if f.Library.IsZero() {
		return fmt.Sprintf("a script's own MuJoCo %s then, this program's %s now; replay --python checks it on the script's", f.MuJoCoVersion, current.MuJoCoVersion)
	}
	var parts []string
	note := func(differs bool, format string, values ...any) {
		if differs {
			parts = append(parts, fmt.Sprintf(format, values...))
		}
	}
	// One library file has one version and one platform, whatever the record says.
	if f.Library != current.Library {
		note(f.MuJoCoVersion != current.MuJoCoVersion, "MuJoCo %s then, %s now", f.MuJoCoVersion, current.MuJoCoVersion)
		note(f.Platform != current.Platform, "%s then, %s now", f.Platform, current.Platform)
		parts = append(parts, "another build of the MuJoCo library")
	}
	note(reach.Plugins && f.Plugins != current.Plugins, "other engine plugins")
	note(f.Reference != current.Reference, "other results from the CPU or the C library's maths")
	note(reach.GoMaths && f.GoMaths != current.GoMaths, "Go's maths may give other results, as under another GOAMD64")
	return strings.Join(parts, "; ")
}

// CurrentFingerprint identifies the engine in this process.
var CurrentFingerprint = sync.OnceValues(func() (f Fingerprint, err error) {
	f = Fingerprint{MuJoCoVersion: mujoco.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, GoMaths: hashGoMaths()}
	if f.Library, err = HashFile(mujoco.LibraryPath()); err != nil {
		return f, err
	}
	if f.Plugins, err = hashPlugins(); err != nil {
		return f, err
	}
	f.Reference, err = hashReference()
	return f, err
})

// HashFile returns the SHA-256 of a file's content.
func HashFile(path string) (content.Hash, error) {
	file, err := os.Open(path)
	if err != nil {
		return content.Hash{}, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return content.Hash(sum.Sum(nil)), err
}

func hashPlugins() (content.Hash, error) {
	paths, err := mujoco.Plugins()
	var listing []byte
	for _, path := range paths {
		hash, err := HashFile(path)
		if err != nil {
			return hash, err
		}
		listing = fmt.Appendf(listing, "%s %s\n", hash, filepath.Base(path))
	}
	return content.Sum(listing), err
}

// hashGoMaths covers the maths that varies with the build, which is format 1's noise and programs' linear algebra,
// and as a safeguard, the maths that is written not to.
func hashGoMaths() content.Hash {
	var samples []float64
	for channel := range 512 {
		random := noise.At(0, 0, noise.Joints, channel, "")
		samples = append(samples, random.UnportableGaussian(), random.Gaussian())
		if u, v := random.Uniforms(); channel < 32 {
			samples = append(samples, noise.Exp(u), portable.Pow(u, v), portable.Atan2(u, v), portable.Hypot(u, v))
			for _, function := range []func(float64) float64{
				portable.Exp, portable.Expm1, portable.Log, portable.Log1p, portable.Sin, portable.Cos, portable.Tan,
				portable.Asin, portable.Tanh, portable.Asinh, portable.Cbrt, portable.Erf,
			} {
				samples = append(samples, function(u))
			}
		}
	}
	linearAlgebra := ndarray.Digest()
	return content.Sum(appendReals(linearAlgebra[:], samples))
}

const referenceModel = `<mujoco><option cone="elliptic"/><worldbody><geom type="plane" size="1 1 .1"/>
<body pos="0 0 .1" euler="20 31 7"><freejoint/><geom type="box" size=".1 .07 .05"/>
<body pos=".1 0 .1"><joint axis="0 1 1"/><geom type="capsule" size=".02" fromto="0 0 0 .2 0 0"/></body></body>
</worldbody></mujoco>`

func hashReference() (content.Hash, error) {
	read := func(string) ([]byte, bool) { return []byte(referenceModel), true }
	compiled, err := mjspec.Compile("/reference.xml", []string{"/reference.xml"}, read)
	if err != nil {
		return content.Hash{}, fmt.Errorf("compiling the reference model: %w", err)
	}
	defer compiled.Close()
	sim, err := NewSim(&Model{Model: variant.NewOriginal(compiled)}, configs.Config{})
	if err != nil {
		return content.Hash{}, err
	}
	defer sim.Close()
	_, err = sim.Apply(&Step{NSteps: new(100)}, nil)
	return content.Sum(appendReals(appendReals(nil, sim.Qpos()), mujoco.LibmSamples())), err
}
