package eventlog

import (
	"hash/fnv"
	"io"
	"slices"
)

// survey finds what no single page shows: a pointer that leads to an old copy of a page or to another
// one's, and a list of free pages that has a live one, which a writer would overwrite. Either gives
// some page two uses. It reads the branches and few of the leaves, so about one page in a hundred.
type survey struct {
	pages pages
	file  io.ReaderAt
	uses  []pageUse
}

type pageUse byte

const (
	// unclaimed is a page that an unread leaf runs on into.
	unclaimed pageUse = iota
	unreadLeaf
	inUse
	free
)

func (tx *transaction) survey(file io.ReaderAt) {
	s := &survey{tx.pages, file, make([]pageUse, tx.pages.count())}
	s.uses[0], s.uses[1] = inUse, inUse
	s.claimTree(tx.rootID(), bucketFlag)
	for name, value := range tx.buckets().all() {
		if _, id := s.pages.bucketRoot(name, value); id != 0 {
			s.claimTree(id, 0)
		}
	}
	s.claimFreelist(s.freelistID(uint64(tx.bolt.ID())))
}

func (s *survey) claim(id uint64, use pageUse) {
	if id >= uint64(len(s.uses)) {
		panic(badPage(id, "is referred to, but lies outside the file"))
	}
	if s.uses[id] != unclaimed {
		panic(badPage(id, "has two uses, so a branch or the list of free pages is changed"))
	}
	s.uses[id] = use
}

func (s *survey) claimExtent(id uint64, extent []byte) {
	for i := range uint64(len(extent)) / s.pages.pageSize {
		s.claim(id+i, inUse)
	}
}

func (s *survey) claimTree(id uint64, flags uint32) {
	root := s.pages.node(id, flags)
	// All leaves lie at one depth, which the way to the first one gives.
	first := cursor{pages: s.pages, flags: flags, path: []place{{node: root}}}
	first.seek(nil)
	s.claimExtent(id, root.data)
	s.claimChildren(&root, len(first.path)-1, nil, flags)
}

func (s *survey) claimChildren(n *node, height int, limit []byte, flags uint32) {
	var children pages
	if height != 1 {
		children = s.pages.readFrom(s.file)
	}
	for i := 0; i < n.count && !n.leaf; i++ {
		if height == 1 {
			s.claim(n.childID(i), unreadLeaf)
			continue
		}
		child, childLimit := children.child(n, i, limit, flags)
		s.claimExtent(n.childID(i), child.data)
		s.claimChildren(&child, height-1, childLimit, flags)
	}
}

// freelistID reads the meta page that bbolt chose.
func (s *survey) freelistID(txID uint64) uint64 {
	const freelistAt, txIDAt, checksumAt = 32, 48, 56
	for id := range uint64(firstDataPage) {
		meta, sum := s.pages.data[id*s.pages.pageSize+pageHeaderBytes:], fnv.New64a()
		sum.Write(meta[:checksumAt])
		if native.Uint64(meta[txIDAt:]) == txID && native.Uint64(meta[checksumAt:]) == sum.Sum64() {
			return native.Uint64(meta[freelistAt:])
		}
	}
	panic(damage(0, "%s changed while it was locked", databaseName))
}

func (s *survey) claimFreelist(listID uint64) {
	const countFollows = 0xffff
	list := s.pages.extent(listID)
	count, ids := uint64(native.Uint16(list[10:])), list[pageHeaderBytes:]
	if count == countFollows {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if native.Uint16(list[8:]) != freelistKind || count > uint64(len(ids)/8) {
		panic(badPage(listID, "should list the free pages, and has a changed header"))
	}
	s.claimExtent(listID, list)
	for id := range slices.Chunk(ids[:8*count], 8) {
		s.claim(native.Uint64(id), free)
	}
	// Only a leaf's header says how far it runs on, so those before free pages are read.
	before, leaves := uint64(0), s.pages.readFrom(s.file)
	for id, use := range s.uses {
		if use == free && s.uses[before] == unreadLeaf && before+leaves.span(before) > uint64(id) {
			panic(badPage(uint64(id), "is listed as free, though a leaf runs on into it"))
		}
		if use != unclaimed {
			before = uint64(id)
		}
	}
}
