package variant

// #include "variant.h"
import "C"

import (
	"bytes"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"unsafe"
)

// A variant is an mjModel that points into its original's buffer, except for the arrays in which it differs.

var (
	// bulkArray matches the arrays that are most of a model's size. A variant never copies them.
	bulkArray = regexp.MustCompile(`^(mesh|skin|hfield|tex|bvh|oct)_`)
	// assetArray matches those that hold assets or refer to them, and assetSize their sizes.
	// No edit changes them, and a model that was compiled without its assets has them wrong.
	assetArray = regexp.MustCompile(`^(mat_|name|path|plugin|tuple_|geom_type$|geom_surfacevel$)|_(plugin|bvhadr|bvhnum|matid|texid|dataid)$`)
	assetSize  = regexp.MustCompile(`^n(bvh|oct|mesh|skin|hfield|tex|mat|names|paths|plugin|tuple|polygon)`)
)

// array is one of an mjModel's arrays.
type array struct {
	name            string
	element         string
	offset          uintptr
	isBulk, isAsset bool
}

var arrays = sync.OnceValue(func() (all []array) {
	for _, listed := range listArrays(&C.mjModel{}) {
		name := C.GoString(listed.name)
		isBulk := bulkArray.MatchString(name)
		all = append(all, array{name, C.GoString(listed.element), uintptr(listed.offset), isBulk, isBulk || assetArray.MatchString(name)})
	}
	return all
})

// listArrays gives each array's length in a model, in the order of arrays.
func listArrays(c *C.mjModel) []C.ShimArray {
	listed := make([]C.ShimArray, C.SHIM_NARRAYS)
	C.shim_list_arrays(c, &listed[0])
	return listed
}

func (a *array) pointer(c *C.mjModel) *unsafe.Pointer {
	return (*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(c), a.offset))
}

// contents is the bytes of each of a model's arrays.
func contents(c *C.mjModel) [][]byte {
	all, known := make([][]byte, C.SHIM_NARRAYS), arrays()
	for i, listed := range listArrays(c) {
		all[i] = unsafe.Slice((*byte)(*known[i].pointer(c)), listed.bytes)
	}
	return all
}

// size is one of an mjModel's sizes.
type size struct {
	name    string
	offset  uintptr
	isAsset bool
}

var sizes = sync.OnceValue(func() (all []size) {
	for field := range reflect.TypeFor[C.mjModel]().Fields() {
		if field.Type == reflect.TypeFor[C.mjtSize]() && field.Name != "nbuffer" {
			all = append(all, size{field.Name, field.Offset, assetSize.MatchString(field.Name)})
		}
	}
	return all
})

func (s size) in(c *C.mjModel) *C.mjtSize {
	return (*C.mjtSize)(unsafe.Add(unsafe.Pointer(c), s.offset))
}

// SameSizes reports whether one mjData fits both models.
func (m *Model) SameSizes(other *Model) bool {
	return !slices.ContainsFunc(sizes(), func(s size) bool { return *s.in(m.c) != *s.in(other.c) && s.name != "ngravcomp" })
}

// openVariant returns a variant with the assets of m and all else of from. All but its bulk arrays may be written.
func (m *Model) openVariant(from *C.mjModel) *Model {
	c := (*C.mjModel)(C.calloc(1, C.sizeof_mjModel))
	*c = *from
	c.buffer, c.signature = m.c.buffer, m.c.signature
	for _, size := range sizes() {
		if size.isAsset {
			*size.in(c) = *size.in(m.c)
		}
	}
	v := &Model{Model: m.WrapAlike(unsafe.Pointer(c)), c: c, base: m, followsRules2: m.followsRules2}
	known := arrays()
	for i := range known {
		if known[i].isAsset {
			*known[i].pointer(c) = *known[i].pointer(m.c)
		}
	}
	v.copyArrays(func(i int, _ []byte) bool { return !known[i].isBulk })
	return v
}

// shareUnchanged gives up each of a variant's copies that equals the original's array.
func (m *Model) shareUnchanged() {
	known, originals := arrays(), contents(m.base.c)
	m.copyArrays(func(i int, own []byte) bool {
		if known[i].isBulk {
			return false
		}
		if bytes.Equal(own, originals[i]) {
			*known[i].pointer(m.c) = *known[i].pointer(m.base.c)
			return false
		}
		return true
	})
	// An MJB file states the size of a buffer that would hold all the arrays.
	const alignment = 64
	m.c.nbuffer = 0
	for _, listed := range listArrays(m.c) {
		m.c.nbuffer = (m.c.nbuffer+alignment-1)/alignment*alignment + C.mjtSize(listed.bytes)
	}
}

// copyArrays moves the arrays that are wanted to one new block, and frees the variant's earlier blocks.
func (m *Model) copyArrays(wanted func(i int, own []byte) bool) {
	const alignment = 16
	padded := func(data []byte) int { return (len(data) + alignment - 1) / alignment * alignment }
	all, total := contents(m.c), 0
	var chosen []int
	for i, data := range all {
		if wanted(i, data) {
			chosen, total = append(chosen, i), total+padded(data)
		}
	}
	earlier := m.blocks
	m.blocks = nil
	next := m.allocate(total)
	for _, i := range chosen {
		copy(unsafe.Slice((*byte)(next), len(all[i])), all[i])
		*arrays()[i].pointer(m.c), next = next, unsafe.Add(next, padded(all[i]))
	}
	for _, block := range earlier {
		C.free(block)
	}
}

// allocate returns memory that lasts until a variant's arrays are next moved.
func (m *Model) allocate(bytes int) unsafe.Pointer {
	block := C.malloc(C.size_t(bytes + 1))
	m.blocks = append(m.blocks, block)
	return block
}

func (m *Model) freeVariant() {
	for _, block := range m.blocks {
		C.free(block)
	}
	if m.c.bvh_aabb != m.base.c.bvh_aabb {
		C.free(unsafe.Pointer(m.c.bvh_aabb))
	}
	C.free(unsafe.Pointer(m.c))
}
