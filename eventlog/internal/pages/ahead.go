package pages

// readAhead reads a file's pages many at a time, wherever a cursor has gone from one page to the very next.
type readAhead struct {
	// window has the pages from first on.
	window []byte
	first  uint64
	// next follows the last page that was asked for.
	next uint64
}

// ReadAhead prepares the cursor for a long walk forward.
func (c *Cursor) ReadAhead() {
	if own := *c.commit; own.file != nil {
		own.ahead, c.commit = &readAhead{}, &own
	}
}

func (r *readAhead) read(c *Commit, id, size uint64) []byte {
	const windowBytes = 64 << 10
	follows := id == r.next
	r.next = id + size/c.pageSize
	if id < r.first || (id-r.first)*c.pageSize+size > uint64(len(r.window)) {
		if !follows {
			return c.file.read(id*c.pageSize, size)
		}
		r.first, r.window = id, c.file.read(id*c.pageSize, max(size, min(windowBytes, (c.count-id)*c.pageSize)))
	}
	return r.window[(id-r.first)*c.pageSize:][:size:size]
}
