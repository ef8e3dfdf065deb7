package viewer

import "encoding/gob"

// Input is something that the user asks for. The window changes nothing itself: it shows
// the effect when a Frame has it. An Input is one of the types below.
type Input interface{ isInput() }

// TogglePause starts or stops the clock.
type TogglePause struct{}

// Step asks for one step. Delta is +1, or on a timeline also -1.
type Step struct{ Delta int }

// Reset returns to the start. A timeline sends Seek instead.
type Reset struct{}

// SetControl sets one element of the command. A timeline never sends it.
type SetControl struct {
	Index int
	Value float64
}

// Push is a force and a torque at a body's centre of mass, in world axes, to be held until the next
// Push or Release. It answers a Frame, so it comes only while states change. A timeline never sends it.
type Push struct {
	Body   int
	Wrench [6]float64
}

// Release ends a Push. A window that closes in mid-push sends none.
type Release struct{}

// Seek goes to a step of the timeline.
type Seek struct{ Step int64 }

// SetSpeed sets the timeline's speed.
type SetSpeed struct{ Speed float64 }

func (TogglePause) isInput() {}
func (Step) isInput()        {}
func (Reset) isInput()       {}
func (SetControl) isInput()  {}
func (Push) isInput()        {}
func (Release) isInput()     {}
func (Seek) isInput()        {}
func (SetSpeed) isInput()    {}

func init() {
	for _, input := range []Input{TogglePause{}, Step{}, Reset{}, SetControl{}, Push{}, Release{}, Seek{}, SetSpeed{}} {
		gob.Register(input)
	}
}
