// Package noise makes the random numbers of noise and of a config's draws. Each is a hash of its seed and its place,
// so reading one changes nothing, and there is no generator to save. docs/noise.py gives the formulas.
package noise

import (
	"crypto/sha256"
	"encoding/binary"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Stream keeps the kinds of noise independent. The numbers are part of the log's format.
type Stream byte

// The streams.
const (
	Joints Stream = iota + 1
	Sensors
	Forces
	configDraws
)

// Bits is the random bits for one number.
type Bits [sha256.Size]byte

// ForConfig gives the bits for the distribution at a JSON pointer in a config.
func ForConfig(seed int64, pointer string) Bits {
	input := binary.LittleEndian.AppendUint64([]byte{byte(configDraws)}, uint64(seed))
	return sha256.Sum256(append(input, pointer...))
}

// At gives the bits for one number of a named joint, sensor or body, at a step count.
func At(seed, steps int64, stream Stream, index int, name string) Bits {
	input := append(make([]byte, 0, 128), byte(stream))
	input = binary.LittleEndian.AppendUint64(input, uint64(seed))
	input = binary.LittleEndian.AppendUint64(input, uint64(steps))
	input = binary.LittleEndian.AppendUint64(input, uint64(index))
	return sha256.Sum256(append(input, name...))
}

// Uniforms gives two independent numbers above 0 and up to 1.
func (r Bits) Uniforms() (u, v float64) {
	unit := func(b []byte) float64 { return float64(binary.LittleEndian.Uint64(b)>>11+1) / (1 << 53) }
	return unit(r[:]), unit(r[8:])
}

// Gaussian is a standard normal draw, with the same bits on every CPU.
func (r Bits) Gaussian() float64 { return boxMuller(r.Uniforms()) }

// UnportableGaussian is the draw of runs before the rule PortableNoise. Its last bits depend on how Go was built.
func (r Bits) UnportableGaussian() float64 {
	u, v := r.Uniforms()
	return math.Sqrt(-2*math.Log(u)) * math.Cos(2*math.Pi*v)
}

// Source gives an object's name, and the index of its first number among all those of the stream.
func Source(m *mujoco.Layout, stream Stream, id int) (name string, first int) {
	switch stream {
	case Joints:
		return m.Joints.Names[id], id
	case Sensors:
		return m.Sensors.Names[id], m.Sensors.Items[id].Adr
	}
	return m.Bodies.Names[id], 3 * id
}
