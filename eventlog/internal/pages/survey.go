package pages

import "slices"

// survey notes the use of each page.
type survey struct {
	*Commit
	uses []pageUse
}

type pageUse byte

const (
	// unseen is a page that nothing points to. In a sound file it is the overflow of a leaf that was not read.
	unseen pageUse = iota
	unreadLeaf
	inUse
	free
)

// Survey finds what no single page shows: a pointer that leads to an old copy of a page or to another
// one's, and a list of free pages that has a live one, which a writer would overwrite. Either gives
// some page two uses. It reads the branches and few of the leaves, so about one page in a hundred.
// The commit must come from a File.
func (c *Commit) Survey() {
	s := &survey{c, make([]pageUse, c.count)}
	s.claim(0, inUse)
	s.claim(1, inUse)
	s.claimTree(c.root, bucketFlag)
	for name, value := range c.buckets().From(nil) {
		if _, id := c.bucketRoot(name, value); id != 0 {
			s.claimTree(id, 0)
		}
	}
	s.claimFreelist(c.file.freelist)
}

func (s *survey) claim(id uint64, use pageUse) {
	if id >= s.count {
		panic(badPage(id, "is referred to, but lies outside the file"))
	}
	if s.uses[id] != unseen {
		panic(badPage(id, "has two uses, so a branch or the list of free pages is changed"))
	}
	s.uses[id] = use
}

func (s *survey) claimExtent(id uint64, extent []byte) {
	for i := range uint64(len(extent)) / s.pageSize {
		s.claim(id+i, inUse)
	}
}

func (s *survey) claimTree(id uint64, flags uint32) {
	root := s.node(id, flags)
	// All leaves lie at one depth, which the way to the first one gives.
	first := s.cursor(root, flags)
	first.Seek(nil)
	s.claimExtent(id, root.data)
	s.claimChildren(&root, len(first.path)-1, nil, flags)
}

func (s *survey) claimChildren(n *node, height int, limit []byte, flags uint32) {
	for i := 0; i < n.count && !n.leaf; i++ {
		if height == 1 {
			s.claim(n.childID(i), unreadLeaf)
			continue
		}
		child, childLimit := s.child(n, i, limit, flags)
		s.claimExtent(n.childID(i), child.data)
		s.claimChildren(&child, height-1, childLimit, flags)
	}
}

func (s *survey) claimFreelist(listID uint64) {
	const countFollows = 0xffff
	list := s.extent(listID)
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
	// Only a leaf's header says how far it overflows, so the leaves that come before free pages are read.
	var before uint64
	for id, use := range s.uses {
		if use == free && s.uses[before] == unreadLeaf &&
			before+s.span(before, s.read(before, pageHeaderBytes)) > uint64(id) {
			panic(badPage(uint64(id), "is listed as free, though a leaf overflows into it"))
		}
		if use != unseen {
			before = uint64(id)
		}
	}
}
