// Package memo remembers what was read from a log.
package memo

import "sync"

// Map is safe for concurrent use, and its zero value is empty.
type Map[K comparable, V any] struct{ values sync.Map }

// Get may call read more than once for a key, and does not remember an error.
func (m *Map[K, V]) Get(key K, read func() (V, error)) (V, error) {
	if value, known := m.values.Load(key); known {
		return value.(V), nil
	}
	value, err := read()
	if err == nil {
		m.values.Store(key, value)
	}
	return value, err
}
