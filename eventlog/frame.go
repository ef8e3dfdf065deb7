package eventlog

import (
	"encoding/binary"
	"errors"
	"io"
)

// Journal records and bundles are sequences of frames: a kind, a length, and that many bytes.

type frameKind byte

const (
	frameEvent    frameKind = 'e'
	frameBlob     frameKind = 'b'
	frameChunk    frameKind = 'c'
	frameSubtree  frameKind = 't'
	frameSeal     frameKind = 's'
	frameManifest frameKind = 'm'
	frameEnd      frameKind = '.'

	frameHeaderBytes = 5
	maxFrameBytes    = 32 << 20
)

func appendFrame(b []byte, kind frameKind, payload []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(b, byte(kind)), uint32(len(payload))), payload...)
}

// readFrame returns io.EOF at a clean end.
func readFrame(r io.Reader) (frameKind, []byte, error) {
	var header [frameHeaderBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	length := binary.LittleEndian.Uint32(header[1:])
	if length > maxFrameBytes {
		return 0, nil, errors.New("a frame has an impossible length")
	}
	payload := make([]byte, length)
	if _, err := io.ReadFull(r, payload); err != nil {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return frameKind(header[0]), payload, nil
}
