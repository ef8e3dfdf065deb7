package content

// Tape lists the pieces of a tape, which has everything that went into the physics during a call.
// Package engine/tape reads and writes them.
type Tape struct {
	// Steps is how many the call took, also if it failed.
	Steps int64 `msgpack:"steps,omitempty"`
	// Every is the number of steps from one of its checkpoints to the next.
	Every  int64   `msgpack:"every"`
	Pieces []Piece `msgpack:"pieces"`
}

// Piece is a blob with some of a tape's operations.
type Piece struct {
	// Step is that of the checkpoint with which it starts, counted from the call's start. It is 0 if it starts with none.
	Step int64 `msgpack:"step,omitempty"`
	Blob Hash  `msgpack:"blob" blob:"true"`
}
