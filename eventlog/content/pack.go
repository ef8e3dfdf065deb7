package content

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

const (
	maxDepth = 8
	// maxValues bounds what a few forged bytes can make the decoder allocate:
	// one byte on disk can stand for a whole struct in memory.
	maxValues = 1 << 22
)

var errCut = errors.New("msgpack value is cut short")

// packBuffers spare Pack the growing of a buffer for each small value.
var packBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

const maxPooledBytes = 64 << 10

// Pack returns value's msgpack form. Only the project's own plain types are
// packed, so a failure is a programming error and panics.
func Pack(value any) []byte {
	buf := packBuffers.Get().(*bytes.Buffer)
	buf.Reset()
	enc := msgpack.GetEncoder()
	defer msgpack.PutEncoder(enc)
	enc.Reset(buf)
	enc.UseCompactInts(true)
	if err := enc.Encode(value); err != nil {
		panic(fmt.Sprintf("content: packing %T: %v", value, err))
	}
	if buf.Cap() > maxPooledBytes {
		return buf.Bytes()
	}
	defer packBuffers.Put(buf)
	return bytes.Clone(buf.Bytes())
}

// Unpack decodes exactly one msgpack value. It is safe on forged input: the
// library trusts declared lengths and nesting, so both are checked first.
func Unpack(data []byte, value any) error {
	if err := checkShape(data); err != nil {
		return err
	}
	return msgpack.Unmarshal(data, value)
}

// UnknownFieldError names a key for which UnpackKnown found no field.
type UnknownFieldError struct{ Quoted string }

func (e *UnknownFieldError) Error() string { return "unknown field " + e.Quoted }

// UnpackKnown is Unpack for a value of which nothing may be passed over.
func UnpackKnown(data []byte, value any) error {
	if err := checkShape(data); err != nil {
		return err
	}
	dec := msgpack.GetDecoder()
	defer msgpack.PutDecoder(dec)
	dec.Reset(bytes.NewReader(data))
	dec.DisallowUnknownFields(true)
	err := dec.Decode(value)
	if err != nil {
		// The library has no type for this error.
		if name, unknown := strings.CutPrefix(err.Error(), "msgpack: unknown field "); unknown {
			return &UnknownFieldError{Quoted: name}
		}
	}
	return err
}

func checkShape(data []byte) error {
	budget := maxValues
	rest, err := skipValue(data, maxDepth, &budget)
	if err != nil {
		return err
	}
	if len(rest) > 0 {
		return fmt.Errorf("%d bytes follow the msgpack value", len(rest))
	}
	return nil
}

func skipValue(data []byte, depth int, budget *int) ([]byte, error) {
	*budget--
	if *budget < 0 || depth == 0 {
		return nil, errors.New("msgpack value is too large or too deeply nested")
	}
	header, payload, children, err := measure(data)
	if err != nil {
		return nil, err
	}
	if header+payload+children > len(data) {
		return nil, errCut
	}
	data = data[header+payload:]
	for range children {
		if data, err = skipValue(data, depth-1, budget); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// measure reads one value's header: its own size, its payload's and the number of values nested in it.
func measure(data []byte) (header, payload, children int, err error) {
	if len(data) == 0 {
		return 0, 0, 0, errCut
	}
	length := func(width int) (n int) {
		header = 1 + width
		for _, b := range data[1:min(header, len(data))] {
			n = n<<8 | int(b)
		}
		return n
	}
	header = 1
	switch code := data[0]; {
	case msgpcode.IsFixedNum(code), code == msgpcode.Nil, code == msgpcode.False, code == msgpcode.True:
	case msgpcode.IsFixedString(code):
		payload = int(code & msgpcode.FixedStrMask)
	case msgpcode.IsFixedMap(code):
		children = 2 * int(code&msgpcode.FixedMapMask)
	case msgpcode.IsFixedArray(code):
		children = int(code & msgpcode.FixedArrayMask)
	case code >= msgpcode.Uint8 && code <= msgpcode.Int64:
		payload = 1 << ((code - msgpcode.Uint8) % 4)
	case code == msgpcode.Double:
		payload = 8
	case code >= msgpcode.Bin8 && code <= msgpcode.Bin32:
		payload = length(1 << (code - msgpcode.Bin8))
	case code >= msgpcode.Str8 && code <= msgpcode.Str32:
		payload = length(1 << (code - msgpcode.Str8))
	case code == msgpcode.Array16, code == msgpcode.Array32:
		children = length(2 << (code - msgpcode.Array16))
	case code == msgpcode.Map16, code == msgpcode.Map32:
		children = 2 * length(2<<(code-msgpcode.Map16))
	default:
		err = fmt.Errorf("msgpack type 0x%02x is not part of the format", code)
	}
	return header, payload, children, err
}
