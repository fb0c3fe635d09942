// Package diff tells how two inputs differ: the records that only one has, and those that have
// changed or moved.
//
// One session over whole records proves which of them are odd, that is, not on both sides, and
// brings those of THEIRS. Pairing the odd records is then local. They wait in a bounded amount of
// memory, and beyond that in a [Spill]. The package opens nothing itself, so it works over any
// stream and in browsers.
package diff

import "github.com/setmeet/setmeet/intersect"

// A Comparison collects the odd records of both sides, and pairs them. Its methods are
// called in this order.
type Comparison interface {
	// AddTheirs is the session's Options.OnlyTheirs.
	AddTheirs(element []byte) error
	// AddMine reads MINE again, for the records that the session did not find in THEIRS.
	AddMine(result *intersect.Result) error
	// Shape describes the changes.
	Shape() Shape
	// Changes visits them in the order of their keys, and returns how many records are the same.
	// A change's memory is reused.
	Changes(visit func(*Change) error) (same int64, err error)
	// Close discards what was spilled.
	Close()
}

// A Kind is one way in which records differ.
type Kind int

// Only a file can have Moved.
const (
	OnlyMine Kind = iota
	OnlyTheirs
	Changed
	Moved
)

var kindNames = [...]string{OnlyMine: "only_mine", OnlyTheirs: "only_theirs", Changed: "changed", Moved: "moved"}

func (k Kind) String() string { return kindNames[k] }

// A Change is one difference.
type Change struct {
	Kind Kind
	// Key is the line's key, the key's cells, or the path. That is mine for a file that has moved.
	Key [][]byte
	// Mine and Theirs are a row's cells, or one cell with a line or a path. They are empty
	// for the side that lacks the record.
	Mine, Theirs []Cell
	// Note may say why a row has no partner.
	Note string
}

// A Cell is one value of a record.
type Cell struct {
	Column  int // Column is its place in the Shape.
	Value   []byte
	Changed bool
}

// A Unit is what the records are.
type Unit int

// These are the records that an input can have.
const (
	Lines Unit = iota
	Rows
	Files
)

// A Shape describes all the changes of one comparison.
type Shape struct {
	Unit Unit
	// Columns are those of a table that are compared, in the order of MINE. A row that is
	// wider than its header has cells beyond them.
	Columns []Column
	// Key has the places of the key's columns among them.
	Key []int
}

// A Column is named as it is in MINE.
type Column struct {
	Name string
	// Unnamed says that the header gives it no name, so that it is only worth showing with a value.
	Unnamed bool
}

// A side is the first byte of a sorted value that is an odd record.
const (
	mine   byte = 1
	theirs byte = 2
)

// setLone makes c the change for a line or a file that only one side has.
func (c *Change) setLone(side byte, key, text []byte) {
	c.reset(OnlyMine)
	c.Key = append(c.Key, key)
	if side == mine {
		c.Mine = append(c.Mine, Cell{Value: text})
		return
	}
	c.Kind = OnlyTheirs
	c.Theirs = append(c.Theirs, Cell{Value: text})
}

func (c *Change) reset(kind Kind) {
	*c = Change{Kind: kind, Key: c.Key[:0], Mine: c.Mine[:0], Theirs: c.Theirs[:0]}
}
