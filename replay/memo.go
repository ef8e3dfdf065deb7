package replay

import "sync"

// memo remembers what was read from the log. It is safe for concurrent use, and its zero value is empty.
type memo[K comparable, V any] struct{ values sync.Map }

// get may call read more than once for a key, and does not remember an error.
func (m *memo[K, V]) get(key K, read func() (V, error)) (V, error) {
	if value, known := m.values.Load(key); known {
		return value.(V), nil
	}
	value, err := read()
	if err == nil {
		m.values.Store(key, value)
	}
	return value, err
}
