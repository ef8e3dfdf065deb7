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
)

// gaussian is a standard normal draw that depends on its arguments alone, so reading changes
// nothing and no generator needs saving. It is Box-Muller over a hash.
func gaussian(seed, steps int64, stream noiseStream, channel int) float64 {
	var input [25]byte
	input[0] = byte(stream)
	binary.LittleEndian.PutUint64(input[1:], uint64(seed))
	binary.LittleEndian.PutUint64(input[9:], uint64(steps))
	binary.LittleEndian.PutUint64(input[17:], uint64(channel))
	sum := sha256.Sum256(input[:])
	uniform := func(b []byte) float64 { return float64(binary.LittleEndian.Uint64(b)>>11+1) / (1 << 53) }
	return math.Sqrt(-2*math.Log(uniform(sum[:]))) * math.Cos(2*math.Pi*uniform(sum[8:]))
}

// addSensorNoise turns one sensor's exact reading into what is observed at the step count.
func (s *Sim) addSensorNoise(sensor int, steps int64, reading []float64) {
	std := s.conditions.sensorNoise[sensor]
	for i := 0; std > 0 && i < len(reading); i++ {
		reading[i] += std * gaussian(s.conditions.config.Seed, steps, sensorNoise, s.Model.Sensors.Items[sensor].Adr+i)
	}
}
