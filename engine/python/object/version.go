package object

// Version is a version of the language: of its names, of what each operation costs, and of its results' bits.
// Recorded programs are run again, so a version never changes once it is released.
type Version int

const (
	// Version1 is the language of release 0.2.0.
	Version1 Version = 1
	// Latest is the version that new runs have.
	Latest Version = 2
)

// InVersion1 reports whether the run must repeat the answers of Version1, the wrong ones too. Libraries written in
// Python ask with "if _IN_VERSION_1:", so a search for "in_?version_?1" finds every difference.
func (t *Thread) InVersion1() bool { return t.Version == Version1 }
