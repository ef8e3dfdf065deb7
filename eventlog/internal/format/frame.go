package format

import (
	"encoding/binary"
	"errors"
	"io"
)

// Journal records and bundles are sequences of frames: a kind, a length, and that many bytes.

// FrameKind is a frame's first byte, which says what it holds.
type FrameKind byte

const (
	EventFrame    FrameKind = 'e'
	BlobFrame     FrameKind = 'b'
	ChunkFrame    FrameKind = 'c'
	SubtreeFrame  FrameKind = 't'
	SealFrame     FrameKind = 's'
	ManifestFrame FrameKind = 'm'
	EndFrame      FrameKind = '.'

	frameHeaderBytes = 5
	MaxFrameBytes    = 32 << 20
)

func AppendFrame(b []byte, kind FrameKind, payload []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(b, byte(kind)), uint32(len(payload))), payload...)
}

// ReadFrame returns io.EOF at a clean end.
func ReadFrame(r io.Reader) (FrameKind, []byte, error) {
	var header [frameHeaderBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	length := binary.LittleEndian.Uint32(header[1:])
	if length > MaxFrameBytes {
		return 0, nil, errors.New("a frame has an impossible length")
	}
	payload := make([]byte, length)
	if _, err := io.ReadFull(r, payload); err != nil {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return FrameKind(header[0]), payload, nil
}
