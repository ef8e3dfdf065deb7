package eventlog

import (
	"bytes"
	"iter"
	"sort"
)

// cursor moves through one of bbolt's trees as it was committed, and checks each page that it enters.
// Keys and values belong to the transaction. A nil key means that there is none.
type cursor struct {
	pages pages
	// flags is what the leaves' elements must have.
	flags uint32
	// checksummed, if not empty, names the bucket, whose values end in a checksum that covers their keys too.
	checksummed string
	path        []place
}

type place struct {
	node
	at int
	// limit is above every key of the node, or nil.
	limit []byte
}

func (c *cursor) top() *place { return &c.path[len(c.path)-1] }

// enter goes down to the child at the present place, and stands before that one's first element.
func (c *cursor) enter() *place {
	parent := c.top()
	if len(c.path) == maxTreeHeight {
		panic(badPage(parent.childID(parent.at), "is its own ancestor"))
	}
	child, limit := c.pages.child(&parent.node, parent.at, parent.limit, c.flags)
	c.path = append(c.path, place{child, -1, limit})
	return c.top()
}

// seek goes to the first key at or after target. If that is not target, the checksums
// of the entries on both sides show that neither is the target with a changed key.
func (c *cursor) seek(target []byte) (key, value []byte) {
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
	return c.next()
}

func (c *cursor) current() (key, value []byte) {
	p := c.top()
	key, value = p.pair(p.at)
	return key, c.checked(key, value)
}

// checked returns a stored value without its checksum.
func (c *cursor) checked(key, stored []byte) []byte {
	if c.checksummed == "" {
		return stored
	}
	value, intact := checked(key, stored)
	if !intact {
		panic(damage(0, "an entry of the %s bucket is changed", c.checksummed))
	}
	return value
}

// next goes forward. From the last key it goes past the end.
func (c *cursor) next() (key, value []byte) { return c.move(1) }

// previous goes back. From past the end it goes to the last key.
func (c *cursor) previous() (key, value []byte) { return c.move(-1) }

func (c *cursor) move(by int) (key, value []byte) {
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

// all yields every entry, in order.
func (c *cursor) all() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for key, value := c.seek(nil); key != nil && yield(key, value); {
			key, value = c.next()
		}
	}
}
