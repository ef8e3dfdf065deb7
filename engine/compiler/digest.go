package compiler

import (
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// digester hashes a model's files while MuJoCo compiles them, which leaves a core free.
type digester struct {
	// onRead is Input.OnRead.
	onRead  func(content.Hash, []byte)
	turn    sync.Mutex
	pending sync.WaitGroup
	hashes  map[fileName]content.Hash
}

func (d *digester) add(name fileName, data []byte) {
	d.pending.Go(func() {
		d.turn.Lock()
		defer d.turn.Unlock()
		d.hashes[name] = content.Sum(data)
		if d.onRead != nil {
			d.onRead(d.hashes[name], data)
		}
	})
}

// wait returns the hash of each file that was added.
func (d *digester) wait() map[fileName]content.Hash {
	d.pending.Wait()
	return d.hashes
}
