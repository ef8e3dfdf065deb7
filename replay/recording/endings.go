package recording

// This file tells an episode that the script's exit cut off from one that met a limit of the script's own.
// The script says neither, so the evidence is how its other episodes ended.

// habit is how a script has ended the episodes of one model.
type habit struct {
	// longest has the steps of the longest that its environment ended.
	longest int64
	// isVectorised says that it has begun another after such a one while other simulations went on.
	isVectorised bool
	// resetsEarly says that it has begun another after one that could have gone on.
	resetsEarly bool
}

// cutsOff reports whether an episode that was left after so many steps can have met no limit of the script's own.
func (h habit) cutsOff(steps int64) bool {
	return steps <= h.longest || h.isVectorised && !h.resetsEarly
}

// othersGoOn reports whether any simulation is still being read, besides that of a closed episode. It needs the recorder's lock.
func (p *process) othersGoOn() bool { return len(p.sockets) > 1 || len(p.open) > 0 }

// noteEnding takes a closed Gymnasium episode.
func (r *Recorder) noteEnding(e *episode) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.habits[e.start.Model]
	if e.wasEndedByEnv() {
		h.longest = max(h.longest, e.steps())
		h.isVectorised = h.isVectorised || e.wasReset && e.process.othersGoOn()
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
	if e.wasLeft && !wasCutOff && e.process.othersGoOn() && len(r.undecided) < mostHeld {
		r.undecided = append(r.undecided, e)
		return false, false
	}
	return wasCutOff, true
}
