//go:build window

package window

import (
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// Each input of a drag becomes part of the log, so they are few and short.
const (
	minInputInterval = 30 * time.Millisecond
	inputDigits      = 3
)

// sender sends inputs in order, from the main thread and from the goroutine that receives frames.
type sender struct {
	parent *child.Parent

	mu     sync.Mutex
	spring *scene.Spring
	grip   *scene.Grip
	held   *viewer.Push // what the parent is applying
	// When the last wrench was worked out, by the wall's clock and by the simulation's.
	renewed        time.Time
	renewedSeconds float64
	holdSeconds    float64
}

func (s *sender) send(input viewer.Input) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parent.Send(&input)
}

// aim sets what the next pushes pull towards. nil lets go.
func (s *sender) aim(grip *scene.Grip) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grip = grip
	if grip == nil && s.held != nil {
		s.held = nil
		s.parent.Send(new(viewer.Input(viewer.Release{})))
	}
}

// push renews the wrench from a state that has just arrived, so that slow drawing adds no lag to it.
func (s *sender) push(state []float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.renewed) < minInputInterval {
		return
	}
	seconds := state[0]
	if held := seconds - s.renewedSeconds; held >= 0 { // otherwise time was set back
		s.holdSeconds = (s.holdSeconds + min(held, 1)) / 2
	}
	s.renewed, s.renewedSeconds = time.Now(), seconds
	if s.grip == nil {
		return
	}
	push := viewer.Push{Body: s.grip.Body, Wrench: s.spring.Wrench(state, *s.grip, s.holdSeconds)}
	largest := max(slices.Max(push.Wrench[:]), -slices.Min(push.Wrench[:]))
	for i, value := range push.Wrench {
		push.Wrench[i] = rounded(value, largest)
	}
	if s.held == nil || *s.held != push {
		s.held = &push
		s.parent.Send(new(viewer.Input(push)))
	}
}

// rounded keeps the decimal places that give scale inputDigits digits.
func rounded(value, scale float64) float64 {
	if !(scale > 0) || math.IsInf(scale, 0) {
		return 0
	}
	exponent := int(math.Floor(math.Log10(scale))) + 1 - inputDigits
	// Going through text gives the number that prints short, which multiplying does not.
	short, _ := strconv.ParseFloat(strconv.Itoa(int(math.Round(value/math.Pow10(exponent))))+"e"+strconv.Itoa(exponent), 64)
	return short
}
