package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
)

// noiseStream keeps the kinds of noise independent. The numbers are part of the log's format.
type noiseStream byte

const (
	jointNoise noiseStream = iota + 1
	sensorNoise
	forceNoise
	configDraws
)

// randomness is the hash of a draw's place. So reading changes nothing, and no generator needs saving.
type randomness [sha256.Size]byte

func noiseAt(seed, steps int64, stream noiseStream, index int, name string) randomness {
	input := append(make([]byte, 0, 128), byte(stream))
	input = binary.LittleEndian.AppendUint64(input, uint64(seed))
	input = binary.LittleEndian.AppendUint64(input, uint64(steps))
	input = binary.LittleEndian.AppendUint64(input, uint64(index))
	return sha256.Sum256(append(input, name...))
}

// uniforms gives two independent numbers above 0 and up to 1.
func (r randomness) uniforms() (u, v float64) {
	unit := func(b []byte) float64 { return float64(binary.LittleEndian.Uint64(b)>>11+1) / (1 << 53) }
	return unit(r[:]), unit(r[8:])
}

// gaussian is a standard normal draw. Without PortableNoise, its last bits depend on how Go was built.
func (r randomness) gaussian(rules Rules) float64 {
	u, v := r.uniforms()
	if rules.PortableNoise {
		return boxMuller(u, v)
	}
	return math.Sqrt(-2*math.Log(u)) * math.Cos(2*math.Pi*v)
}

// noise is what is added at a step count to one of the numbers of a joint, a sensor or a body.
func (s *Sim) noise(std float64, steps int64, stream noiseStream, id, element int) float64 {
	name, first := s.Model.noiseSource(stream, id)
	if !s.rules.NoiseByName {
		name, element = "", first+element
	}
	return float64(std * noiseAt(s.conditions.config.Seed, steps, stream, element, name).gaussian(s.rules))
}

// noiseSource gives an object's name, and the index of its first number among all those of the stream.
func (m *Model) noiseSource(stream noiseStream, id int) (name string, first int) {
	switch stream {
	case jointNoise:
		return m.Joints.Names[id], id
	case sensorNoise:
		return m.Sensors.Names[id], m.Sensors.Items[id].Adr
	}
	return m.Bodies.Names[id], 3 * id
}

// sensorIsDistorted reports whether observeSensor changes a sensor's reading.
func (s *Sim) sensorIsDistorted(sensor int) bool {
	return s.conditions.sensorNoise[sensor] > 0 || s.conditions.sensorBias[sensor] != nil
}

// observeSensor turns one sensor's whole, exact reading into what is observed at the step count.
func (s *Sim) observeSensor(sensor int, steps int64, reading []float64) {
	for i, bias := range s.conditions.sensorBias[sensor] {
		reading[i] += bias
	}
	std := s.conditions.sensorNoise[sensor]
	for i := 0; std > 0 && i < len(reading); i++ {
		reading[i] += s.noise(std, steps, sensorNoise, sensor, i)
	}
}

// observeForce turns the exact contact force on a body into what is observed at the step count.
func (s *Sim) observeForce(body int, steps int64, force []float64) {
	std := s.conditions.config.ForceNoiseStd
	for axis := 0; std > 0 && axis < len(force); axis++ {
		force[axis] += s.noise(std, steps, forceNoise, body, axis)
	}
}
