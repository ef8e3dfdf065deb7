package recording

// This file tells an episode that the script's exit cut off from one that met a limit of the script's own.
// The script says neither, so the evidence is how its other episodes ended.

// habit is how a script has ended the episodes of one model.
type habit struct {
	// longest has the steps of the longest that its environment ended.
	longest int64
	// resetsAtEnds says that it has begun another after such a one, and resetsEarly after one that could have gone on.
	resetsAtEnds, resetsEarly bool
}

// cutsOff reports whether an episode that was left after so many steps can have met no limit of the script's own.
func (h habit) cutsOff(steps int64) bool {
	return steps <= h.longest || h.resetsAtEnds && !h.resetsEarly
}

// noteEnding takes a closed Gymnasium episode.
func (r *Recorder) noteEnding(e *episode) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.habits[e.start.Model]
	if e.wasEndedByEnv() {
		h.longest, h.resetsAtEnds = max(h.longest, e.steps()), h.resetsAtEnds || e.wasReset
	} else {
		h.resetsEarly = h.resetsEarly || e.wasReset
	}
	r.habits[e.start.Model] = h
}

// judgeEnding tells whether a closed episode was cut off, or else leaves it undecided while other simulations are read.
func (r *Recorder) judgeEnding(e *episode) (wasCutOff, isDecided bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasCutOff = e.wasLeft && r.habits[e.start.Model].cutsOff(e.steps())
	othersGoOn := len(r.sockets) > 1 || len(e.process.open) > 0
	if e.wasLeft && !wasCutOff && othersGoOn && len(r.undecided) < mostHeld {
		r.undecided = append(r.undecided, e)
		return false, false
	}
	return wasCutOff, true
}
