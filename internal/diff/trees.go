package diff

import (
	"path"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// A treeComparison pairs the odd files of two directories: first by path, as changed, and
// then those that are left by content, as moved.
type treeComparison struct {
	mine   Keyed
	byPath sorter
	same   int64
}

// An oddFile is a sorted value: the side, the hash of the content, and the path.
type oddFile []byte

func (f oddFile) side() byte   { return f[0] }
func (f oddFile) sum() []byte  { return keys.SumOf(f[1:]) }
func (f oddFile) path() []byte { return f[1+len(f.sum()):] }

func (c *treeComparison) AddTheirs(key []byte) error {
	sum, name, ok := keys.SplitFileKey(key)
	switch {
	case !ok:
		return wire.Malformed("a key that is not a file's")
	case c.mine.Format.ExcludesKey(key):
		return nil
	}
	return c.byPath.add(name, []byte{theirs}, sum, name)
}

func (c *treeComparison) AddMine(result *intersect.Result) error {
	c.same = int64(result.Common)
	return c.mine.eachOdd(result, &c.byPath, func(packed []byte, odd oddRecord) ([]byte, error) {
		sum, name, _ := keys.SplitFileKey(odd.key)
		return appendEntry(packed, name, []byte{mine}, sum, odd.path()), nil
	})
}

func (*treeComparison) Shape() Shape { return Shape{Unit: Files} }

// isPair reports whether the files are one of each side, mine first.
func isPair(files [][]byte) bool {
	return len(files) == 2 && oddFile(files[0]).side() == mine && oddFile(files[1]).side() == theirs
}

func (c *treeComparison) Changes(visit func(*Change) error) (same int64, err error) {
	byContent := &sorter{storage: c.byPath.storage}
	defer byContent.close()
	changes := fileChanges{&sorter{storage: c.byPath.storage}}
	defer changes.close()
	err = c.byPath.eachGroup(func(files [][]byte) error {
		if isPair(files) {
			return changes.addPair(Changed, files)
		}
		for _, file := range files {
			if err := byContent.add(oddFile(file).sum(), file); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = byContent.eachGroup(changes.addOfOneContent)
	}
	if err == nil {
		err = changes.visit(visit)
	}
	return c.same, err
}

func (c *treeComparison) Close() { c.byPath.close() }

// fileChanges sorts the changes by their paths. An entry's value is the kind, and an element
// with the path on each side that has the file.
type fileChanges struct{ *sorter }

func (c fileChanges) addPair(kind Kind, files [][]byte) error {
	myPath := oddFile(files[0]).path()
	return c.add(myPath, []byte{byte(kind)}, elementOf(myPath, oddFile(files[1]).path()))
}

// addOfOneContent finds the moves among files with equal content. Where there are several, as
// when a folder with many empty files is renamed, only their names can tell which is which.
func (c fileChanges) addOfOneContent(files [][]byte) error {
	if isPair(files) {
		return c.addPair(Moved, files)
	}
	byName := map[string][][]byte{}
	for _, file := range files {
		name := path.Base(string(oddFile(file).path()))
		byName[name] = append(byName[name], file)
	}
	for _, named := range byName {
		var err error
		if isPair(named) {
			err = c.addPair(Moved, named)
		} else {
			err = c.addLone(named)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c fileChanges) addLone(files [][]byte) error {
	for _, file := range files {
		kind := OnlyMine
		if oddFile(file).side() == theirs {
			kind = OnlyTheirs
		}
		name := oddFile(file).path()
		if err := c.add(name, []byte{byte(kind)}, elementOf(name)); err != nil {
			return err
		}
	}
	return nil
}

func (c fileChanges) visit(visit func(*Change) error) error {
	var change Change
	var paths [][]byte
	return c.each(func(e entry) error {
		paths, _, _ = decode(paths[:0], e.value[1:]) // It was made here.
		change.reset(Kind(e.value[0]))
		change.Key = append(change.Key, paths[0])
		if change.Kind != OnlyTheirs {
			change.Mine = append(change.Mine, Cell{Value: paths[0]})
		}
		if change.Kind != OnlyMine {
			change.Theirs = append(change.Theirs, Cell{Value: paths[len(paths)-1]})
		}
		return visit(&change)
	})
}
