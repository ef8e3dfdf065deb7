package durability

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// This file verifies a bundle as docs/log-format.md says to, with none of the project's code.

var le = binary.LittleEndian

func check(holds bool, what string) {
	if !holds {
		panic(what)
	}
}

func sha(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "")))
	return string(sum[:])
}

func le64(n int64) string { return string(le.AppendUint64(nil, uint64(n))) }

// object is a msgpack map, in which an absent key has its zero value.
type object map[string]any

func unpack(data string) (o object) {
	decoder := msgpack.NewDecoder(strings.NewReader(data))
	decoder.UseLooseInterfaceDecoding(true) // bin as string, and integers in 64 bits
	check(decoder.Decode(&o) == nil, "msgpack")
	return o
}

func field[T any](o object, key string) T {
	value, _ := o[key].(T)
	return value
}

func (o object) text(key string) string  { return field[string](o, key) }
func (o object) child(key string) object { return field[map[string]any](o, key) }
func (o object) number(key string) int64 { return field[int64](o, key) + int64(field[uint64](o, key)) }

func (o object) children(key string) (list []object) {
	for _, item := range field[[]any](o, key) {
		list = append(list, item.(map[string]any))
	}
	return list
}

// openNote returns the lines of a signed note. keyLine is empty for a seal, which has its own.
func openNote(note, keyLine string) []string {
	text, signatureLine, _ := strings.Cut(note, "\n\n")
	lines := strings.Split(text, "\n")
	if keyLine == "" {
		keyLine = lines[3]
	}
	parts := strings.SplitN(keyLine, "+", 3)
	key := testkit.Must(base64.StdEncoding.DecodeString(parts[2]))
	id := sha("mujoco-mcp\n", string(key))[:4]
	signature := testkit.Must(base64.StdEncoding.Strict().DecodeString(strings.TrimPrefix(signatureLine, "— mujoco-mcp ")))
	check(parts[0] == "mujoco-mcp" && key[0] == 1 && parts[1] == fmt.Sprintf("%x", id) && string(signature[:4]) == id, "key")
	check(ed25519.Verify(key[1:], []byte(text+"\n"), signature[4:]), "signature")
	return lines
}

type checkedBundle struct {
	format byte
	rest   []byte
	size   int64
	events []object
	// manifest has the lines that follow the root.
	manifest []string
	// subtrees has the root of each frame of the tree, by the leaves before it and in it.
	subtrees map[[2]int64]string
	blobs    map[string]string
	needed   map[string]bool
}

func (b *checkedBundle) frame(kind byte) string {
	check(b.rest[0] == kind, "frame")
	end := 5 + int(le.Uint32(b.rest[1:]))
	payload := b.rest[5:end:len(b.rest)]
	b.rest = b.rest[end:]
	return string(payload)
}

var manifestTitles = map[string]string{
	"mujoco-mcp bundle 1": "mujoco-mcp bundle manifest",
	"mujoco-mcp bundle 2": "mujoco-mcp bundle 2 manifest",
	"mujoco-mcp bundle 3": "mujoco-mcp bundle 3 manifest",
}

func verifyBundle(data []byte) (b *checkedBundle, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("bad %v", cause)
		}
	}()
	firstLine, rest, _ := bytes.Cut(data, []byte("\n"))
	title, named := manifestTitles[string(firstLine)]
	check(named, "first line")
	b = &checkedBundle{format: firstLine[len(firstLine)-1] - '0', rest: rest, subtrees: map[[2]int64]string{}, blobs: map[string]string{}, needed: map[string]bool{}}
	seal := openNote(b.frame('s'), "")
	manifest := openNote(b.frame('m'), seal[3])
	b.readTree()
	root := b.root(0, b.size)
	check(seal[1] == fmt.Sprint(b.size) && seal[2] == base64.StdEncoding.EncodeToString([]byte(root)), "root")
	check(manifest[0] == title && manifest[1] == fmt.Sprintf("%d %x", b.size, root), "manifest")
	b.readBlobs()
	check(b.frame('.') == "" && len(b.rest) == 0, "end")
	b.manifest = manifest[2:]
	b.checkRuns(b.manifest)
	b.checkClaims(b.manifest)
	check(len(b.needed) == len(b.blobs), "spare blob")
	return b, nil
}

func (b *checkedBundle) readTree() {
	for b.rest[0] == 'e' || b.rest[0] == 't' {
		root, leaves := "", int64(1)
		if b.rest[0] == 't' {
			payload := b.frame('t')
			root, leaves = payload[:32], int64(le.Uint64([]byte(payload[32:])))
		} else {
			stored := b.frame('e')
			root, b.events = sha("\x00", stored), append(b.events, unpack(stored))
			check(b.events[len(b.events)-1].number("seq") == b.size+1, "seq")
		}
		check(leaves > 0 && leaves&(leaves-1) == 0 && b.size%leaves == 0, "subtree")
		b.subtrees[[2]int64{b.size, leaves}], b.size = root, b.size+leaves
	}
}

func (b *checkedBundle) root(before, leaves int64) string {
	if root, given := b.subtrees[[2]int64{before, leaves}]; given {
		return root
	}
	check(leaves > 1, "tree")
	left := int64(1)
	for 2*left < leaves {
		left *= 2
	}
	return sha("\x01", b.root(before, left), b.root(before+left, leaves-left))
}

func (b *checkedBundle) hashOf(e object) string { return b.root(e.number("seq")-1, 1) }

func (b *checkedBundle) readBlobs() {
	expander := testkit.Must(zstd.NewReader(nil))
	defer expander.Close()
	for b.rest[0] == 'b' {
		header := b.frame('b')
		var plain []byte
		for size := int(le.Uint64([]byte(header[32:]))); len(plain) != size; {
			chunk, expected := []byte(b.frame('c')), min(size, len(plain)+262144)
			z := chunk[:len(chunk)-4]
			check(crc32.Checksum(z, crc32.MakeTable(crc32.Castagnoli)) == le.Uint32(chunk[len(z):]), "chunk")
			plain = testkit.Must(expander.DecodeAll(z, plain))
			check(len(plain) == expected, "chunk size")
		}
		_, twice := b.blobs[header[:32]]
		check(sha(string(plain)) == header[:32] && !twice, "blob")
		b.blobs[header[:32]] = string(plain)
	}
}

func (b *checkedBundle) need(name string) string {
	blob, found := b.blobs[name]
	check(found, "missing blob")
	b.needed[name] = true
	return blob
}

func (b *checkedBundle) checkRuns(manifest []string) {
	last, over := map[int64]object{}, map[int64]bool{}
	for _, e := range b.events {
		run := e.number("run")
		if run == 0 {
			defines := e["intent"] == true && e["external"] != true && b.format >= 3
			check((e.number("about") != 0 || defines) && slices.Contains(manifest, fmt.Sprint("about ", e.number("seq"))), "event outside the runs")
			b.needNamed(e)
			continue
		}
		if ended := last[e.number("ends")]; ended != nil {
			check(e.text("prev") == "" || e.text("prev") == b.hashOf(ended), "link to an ended run")
			over[e.number("ends")] = true
		}
		if e.child("start") != nil {
			checkpoints := e.children("checkpoints")
			check(run == e.number("seq") && e.text("engine") != "" && len(checkpoints) == 1 && checkpoints[0]["midway"] != true, "start")
		} else {
			check(last[run] != nil && !over[run] && e.text("session") == last[run].text("session") && e.text("prev") == b.hashOf(last[run]), "link")
		}
		last[run], over[run] = e, e["final"] == true
		b.needNamed(e)
	}
	tallies := slices.DeleteFunc(slices.Clone(manifest), func(line string) bool { return !strings.HasPrefix(line, "batch ") })
	outside := slices.DeleteFunc(slices.Clone(b.events), func(e object) bool { return e.number("run") != 0 })
	check(len(manifest) == len(last)+len(outside)+len(tallies), "manifest's runs")
	for i, run := range slices.Sorted(maps.Keys(last)) {
		line := fmt.Sprintf("%d %d %x ", run, last[run].number("seq"), b.hashOf(last[run]))
		check(manifest[i] == line+"ended" || manifest[i] == line+"open" && !over[run], "manifest's line")
	}
}

func (b *checkedBundle) needNamed(e object) {
	for _, hash := range []string{e.text("args_blob"), e.text("reply_blob"), e.text("engine"), e.text("python"), e.child("trial").text("calls")} {
		if hash != "" {
			b.need(hash)
		}
	}
	for _, piece := range e.child("tape").children("pieces") {
		b.need(piece.text("blob"))
	}
	lists, _ := e["code"].([]any)
	for _, list := range lists {
		for _, file := range unpack(b.need(object{"hash": list}.text("hash"))).children("files") {
			check(int64(len(b.need(file.text("hash")))) == file.number("size"), "size of a program's file")
		}
	}
}

func (b *checkedBundle) modelHash(sources object) string {
	files := sources.children("files")
	var lines []string
	for i, file := range files {
		check(int64(len(b.need(file.text("hash")))) == file.number("size"), "file size")
		name, part := file.text("path"), ""
		if top := files[0].text("path"); filepath.IsAbs(top) && filepath.IsAbs(name) {
			name = testkit.Must(filepath.Rel(filepath.Dir(top), name))
		}
		if i == 0 || file.number("part") != files[i-1].number("part") {
			name = ""
		}
		if file.number("part") != 0 {
			part = fmt.Sprintf("\x00%d", file.number("part"))
		}
		lines = append(lines, fmt.Sprintf("%s\x00%x%s\n", name, file.text("hash"), part))
	}
	slices.Sort(lines)
	recipe := sources.child("recipe")
	if rules := recipe.number("urdf_rules"); rules != 0 {
		lines = append(lines, fmt.Sprintf("urdf_rules=%d;", rules))
	}
	if kind := recipe.text("actuators"); kind != "" {
		lines = append(lines, fmt.Sprintf("actuators=%x;", kind))
	}
	if field[bool](recipe, "floating_base") {
		lines = append(lines, "floating_base=1;")
	}
	for _, attachment := range recipe.children("attach") {
		lines = append(lines, fmt.Sprintf("attach=%x,%x;", attachment.text("to"), attachment.text("prefix")))
	}
	if rules := recipe.number("attach_rules"); rules != 0 {
		lines = append(lines, fmt.Sprintf("attach_rules=%d;", rules))
	}
	return sha(lines...)
}

func noise(stream byte, seed, steps, index int64, name string) float64 {
	d := []byte(sha(string([]byte{stream}), le64(seed), le64(steps), le64(index), name))
	u, v := float64(le.Uint64(d)>>11+1)/(1<<53), float64(le.Uint64(d[8:])>>11+1)/(1<<53)
	return math.Sqrt(-2*math.Log(u)) * math.Cos(2*math.Pi*v)
}
