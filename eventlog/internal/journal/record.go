package journal

import (
	"bytes"
	"encoding/binary"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/event"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/format"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/internal/merkle"
)

// Record is the events of one Append, which survive together or not at all, with their blobs.
type Record struct {
	Entries []event.Entry
	Blobs   []event.Blob
	// durable is the last seq that was on stable storage when the record was written. Only parseRecord sets it.
	durable uint64
}

// encode returns the record's bytes, in buffer if they fit.
func (r *Record) encode(buffer []byte, mark recordMark, durable uint64) []byte {
	b := append(append(buffer[:0], mark[:]...), make([]byte, 8)...)
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, r.Entries[0].Seq), durable)
	for _, blob := range r.Blobs {
		b = format.AppendFrame(b, format.BlobFrame, blob.Data)
	}
	for _, e := range r.Entries {
		b = format.AppendFrame(b, format.EventFrame, e.Stored)
	}
	binary.LittleEndian.PutUint32(b[lengthAt:], uint32(len(b)-recordHeaderBytes))
	binary.LittleEndian.PutUint32(b[checksumAt:], format.Checksum(nil, b[lengthAt:]))
	return b
}

// parseRecord reads the record at the start of data. It returns nil if there is no whole one.
func parseRecord(data []byte) (r *Record, length int) {
	if len(data) < recordHeaderBytes {
		return nil, 0
	}
	length = recordHeaderBytes + int(binary.LittleEndian.Uint32(data[lengthAt:]))
	sum := binary.LittleEndian.Uint32(data[checksumAt:])
	if length > len(data) || format.Checksum(nil, data[lengthAt:length]) != sum {
		return nil, 0
	}
	r = &Record{durable: binary.LittleEndian.Uint64(data[durableAt:])}
	seq := binary.LittleEndian.Uint64(data[seqAt:])
	for frames := bytes.NewReader(data[recordHeaderBytes:length]); frames.Len() > 0; {
		kind, payload, err := format.ReadFrame(frames)
		switch {
		case err == nil && kind == format.BlobFrame:
			r.Blobs = append(r.Blobs, event.Blob{Hash: content.Sum(payload), Data: payload})
		case err == nil && kind == format.EventFrame && len(payload) > 0:
			r.Entries = append(r.Entries, event.Entry{Seq: seq, Hash: merkle.LeafHash(payload), Stored: payload})
			seq++
		default:
			return nil, 0
		}
	}
	if len(r.Entries) == 0 {
		return nil, 0
	}
	return r, length
}
