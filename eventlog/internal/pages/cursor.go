package pages

import (
	"bytes"
	"iter"
	"sort"
)

// Cursor moves through a bucket as it was committed, and checks each page that it enters.
// Keys and values are valid as long as the Commit, and must not be changed. A nil key means that there is none.
type Cursor struct {
	// Open, if set, is given every entry that the cursor meets. It checks the stored value, and returns the one to use.
	Open func(key, stored []byte) []byte

	commit *Commit
	// flags is what the leaves' elements must have.
	flags uint32
	path  []place
}

func (c *Commit) cursor(root node, flags uint32) *Cursor {
	return &Cursor{commit: c, flags: flags, path: append(make([]place, 0, 4), place{node: root})}
}

type place struct {
	node
	at int
	// limit is above every key of the node, or nil.
	limit []byte
}

func (c *Cursor) top() *place { return &c.path[len(c.path)-1] }

// enter goes down to the child at the present place, and stands before that one's first element.
func (c *Cursor) enter() *place {
	parent := c.top()
	if len(c.path) == maxTreeHeight {
		panic(badPage(parent.childID(parent.at), "is its own ancestor"))
	}
	child, limit := c.commit.child(&parent.node, parent.at, parent.limit, c.flags)
	c.path = append(c.path, place{child, -1, limit})
	return c.top()
}

// Seek goes to the first key at or after target. If that is not target, Open is given
// the entries on both sides, so that a checksum can show that neither is the target with a changed key.
func (c *Cursor) Seek(target []byte) (key, value []byte) {
	p := c.top()
	for len(c.path) > 1 && (bytes.Compare(target, p.key(0)) < 0 || p.limit != nil && bytes.Compare(target, p.limit) >= 0) {
		c.path = c.path[:len(c.path)-1]
		p = c.top()
	}
	for {
		p.at = sort.Search(p.count, func(i int) bool { return bytes.Compare(p.key(i), target) > 0 }) - 1
		if p.leaf {
			break
		}
		p.at = max(p.at, 0)
		p = c.enter()
	}
	if p.at >= 0 {
		if key, value = c.current(); bytes.Equal(key, target) {
			return key, value
		}
	}
	return c.Next()
}

func (c *Cursor) current() (key, value []byte) {
	p := c.top()
	key, value = p.pair(p.at)
	if c.Open != nil {
		value = c.Open(key, value)
	}
	return key, value
}

// Next goes forward. From the last key it goes past the end.
func (c *Cursor) Next() (key, value []byte) { return c.move(1) }

// Previous goes back. From past the end it goes to the last key.
func (c *Cursor) Previous() (key, value []byte) { return c.move(-1) }

func (c *Cursor) move(by int) (key, value []byte) {
	level := len(c.path) - 1
	for level >= 0 && (c.path[level].at+by < 0 || c.path[level].at+by >= c.path[level].count) {
		level--
	}
	if level < 0 {
		p := c.top()
		p.at = min(max(p.at+by, -1), p.count)
		return nil, nil
	}
	c.path = c.path[:level+1]
	p := c.top()
	for p.at += by; !p.leaf; {
		if p = c.enter(); by > 0 {
			p.at = 0
		} else {
			p.at = p.count - 1
		}
	}
	return c.current()
}

// From yields the entries from a key on, in order.
func (c *Cursor) From(first []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for key, value := c.Seek(first); key != nil && yield(key, value); {
			key, value = c.Next()
		}
	}
}

// CheckAround checks the leaves on both sides of a key's own, with which bbolt may merge it after a deletion.
func (c *Cursor) CheckAround(key []byte) {
	for _, by := range [...]int{-1, 1} {
		c.Seek(key)
		leaf := c.top()
		leaf.at = max(0, by*(leaf.count-1))
		c.move(by)
	}
}
