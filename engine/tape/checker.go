package tape

// Checker is the Sink that compares operations with those of a stored tape. Its error for one that differs is a *Mismatch.
type Checker struct {
	reader *Reader
	names  Names
	begun  bool
}

// NewChecker takes the reader over.
func NewChecker(stored *Reader) *Checker { return &Checker{reader: stored} }

// Begin implements Sink. It asks for checkpoints where the stored tape has them.
func (c *Checker) Begin(names Names, _ int64) int64 {
	c.names = names
	return max(c.reader.index.Every, 1) // Add reports any other
}

// Add implements Sink.
func (c *Checker) Add(replayed *Op) error {
	if !c.begun {
		if err := c.reader.MoveTo(Place{}); err != nil {
			return err
		}
		c.begun = true
	}
	step := c.reader.Step()
	recorded, err := c.reader.Next()
	if err == nil {
		err = c.reader.CheckNames(c.names)
	}
	if err != nil {
		return err
	}
	if mismatch := Compare(step, recorded, replayed); mismatch != nil {
		return mismatch
	}
	return nil
}
