package format

import (
	"encoding/binary"
	"hash/crc32"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the CRC-32C of key followed by value.
func Checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// WithChecksum appends to value the CRC-32C of key and value. key may be nil.
func WithChecksum(key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(value, Checksum(key, value))
}

// CutChecksum undoes WithChecksum, and reports whether the checksum was right.
func CutChecksum(key, stored []byte) (value []byte, intact bool) {
	if len(stored) < crc32.Size {
		return nil, false
	}
	value = stored[:len(stored)-crc32.Size]
	return value, Checksum(key, value) == binary.LittleEndian.Uint32(stored[len(value):])
}
