package store

import (
	"container/list"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/setmeet/setmeet/intersect"
)

// idleMappingsMax is how many files of ids stay mapped while nothing uses them. Linux allows
// a process about 65,000 maps, and the Go runtime dies if it cannot get one for its heap.
const idleMappingsMax = 1024

// A mapping is what a file of ids has in memory. That file's mutex guards it while it is borrowed.
type mapping struct {
	// set is nil until the file has been mapped.
	set *intersect.Set
	// maps are all the maps of the file so far, since a session may still be using an earlier one.
	maps []mmap.MMap
	// layers has the ids of the layers that were last used on top of the file, by their names.
	layers map[string]layerIDs

	// The mappings' mutex guards these. The element is in their idle list while there is no borrower.
	borrowers int
	idle      *list.Element
}

func (m *mapping) unmap() {
	for _, mapped := range m.maps {
		_ = mapped.Unmap() // This fails only for what is not mapped.
	}
}

// mappings are those that are in use, and those that were used last.
type mappings struct {
	mu     sync.Mutex
	byFile map[*idsFile]*mapping
	// idle has the files whose mappings have no borrower, the longest unused first.
	idle list.List
	// idleMax is how many of those are kept.
	idleMax int
}

// borrow returns a file's mapping, which stays in memory until giveBack.
func (ms *mappings) borrow(file *idsFile) *mapping {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.byFile[file]
	if m == nil {
		m = &mapping{}
		ms.byFile[file] = m
	} else if m.borrowers == 0 {
		ms.idle.Remove(m.idle)
	}
	m.borrowers++
	return m
}

func (ms *mappings) giveBack(file *idsFile) {
	ms.mu.Lock()
	m := ms.byFile[file]
	m.borrowers--
	if m.borrowers == 0 {
		m.idle = ms.idle.PushBack(file)
	}
	var oldest *mapping
	if ms.idle.Len() > ms.idleMax {
		oldest = ms.take(ms.idle.Front().Value.(*idsFile))
	}
	ms.mu.Unlock()
	if oldest != nil {
		oldest.unmap()
	}
}

// forget unmaps a file that will not be borrowed again.
func (ms *mappings) forget(file *idsFile) {
	ms.mu.Lock()
	m := ms.take(file)
	ms.mu.Unlock()
	if m != nil {
		m.unmap()
	}
}

// take removes and returns a file's idle mapping, if it has one. The caller holds mu.
func (ms *mappings) take(file *idsFile) *mapping {
	m := ms.byFile[file]
	if m != nil {
		ms.idle.Remove(m.idle)
		delete(ms.byFile, file)
	}
	return m
}
