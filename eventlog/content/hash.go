// Package content holds what the log and the engine share about stored bytes:
// their hashes, their msgpack form, and the list of a model's source files.
package content

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
)

// Hash is a SHA-256 digest: hex in text, 32 raw bytes in msgpack. The zero Hash means "none".
type Hash [sha256.Size]byte

// Sum returns the SHA-256 of data.
func Sum(data []byte) Hash { return sha256.Sum256(data) }

// IsZero reports whether h names nothing.
func (h Hash) IsZero() bool { return h == Hash{} }

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Short is the form for messages.
func (h Hash) Short() string { return hex.EncodeToString(h[:6]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("a SHA-256 hash has 64 hex digits, not %d", len(text))
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// EncodeMsgpack implements msgpack.CustomEncoder.
func (h Hash) EncodeMsgpack(enc *msgpack.Encoder) error { return enc.EncodeBytes(h[:]) }

// DecodeMsgpack implements msgpack.CustomDecoder.
func (h *Hash) DecodeMsgpack(dec *msgpack.Decoder) error {
	size, err := dec.DecodeBytesLen()
	if err != nil {
		return err
	}
	if size != len(h) {
		return fmt.Errorf("a SHA-256 hash has 32 bytes, not %d", size)
	}
	return dec.ReadFull(h[:])
}
