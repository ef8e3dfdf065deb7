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

func noiseAt(seed, steps int64, stream noiseStream, channel int) randomness {
	var input [25]byte
	input[0] = byte(stream)
	binary.LittleEndian.PutUint64(input[1:], uint64(seed))
	binary.LittleEndian.PutUint64(input[9:], uint64(steps))
	binary.LittleEndian.PutUint64(input[17:], uint64(channel))
	return sha256.Sum256(input[:])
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

// noise is what is added to a channel at a step count.
func (s *Sim) noise(std float64, steps int64, stream noiseStream, channel int) float64 {
	return float64(std * noiseAt(s.conditions.config.Seed, steps, stream, channel).gaussian(s.rules))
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
		reading[i] += s.noise(std, steps, sensorNoise, s.Model.Sensors.Items[sensor].Adr+i)
	}
}

// observeForce turns the exact contact force on a body into what is observed at the step count.
func (s *Sim) observeForce(body int, steps int64, force []float64) {
	std := s.conditions.config.ForceNoiseStd
	for axis := 0; std > 0 && axis < len(force); axis++ {
		force[axis] += s.noise(std, steps, forceNoise, 3*body+axis)
	}
}
