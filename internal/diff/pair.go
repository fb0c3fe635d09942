package diff

import (
	"bytes"
	"fmt"

	"github.com/setmeet/setmeet/internal/ids"
)

// A pairer turns the sorted entries of a rowComparison into changes. Two rows are paired only if
// each is the one row of its side with that key. However often a key repeats, the pairer holds
// only two rows, and those that differ from the next in nothing but case.
type pairer struct {
	view  view
	fold  bool
	visit func(*Change) error
	// same counts the pairs of rows that differ only in case.
	same int64

	// These describe the group of entries with one key.
	key       []byte
	oddRows   int
	hasShared bool
	held      []oddRow

	memory                []byte // of the held rows
	change                Change
	myValues, theirValues [][]byte
}

type oddRow struct {
	// folded is the hash of its cells without their case, if that is ignored.
	folded  []byte
	side    byte
	element []byte
}

func (p *pairer) add(e entry) error {
	if !bytes.Equal(e.key, p.key) {
		if err := p.endGroup(); err != nil {
			return err
		}
		p.key = append(p.key[:0], e.key...)
	}
	if len(e.value) == 0 {
		p.hasShared = true
		return nil
	}
	p.oddRows++
	next := p.parse(e.value)
	last := len(p.held) - 1
	isLikeLast := p.fold && last >= 0 && bytes.Equal(p.held[last].folded, next.folded)
	switch {
	case isLikeLast && p.held[last].side != next.side:
		p.held = p.held[:last]
		p.same++
		return nil
	case p.oddRows > 2 && !isLikeLast:
		if err := p.release(); err != nil {
			return err
		}
	}
	start := len(p.memory)
	p.memory = append(p.memory, e.value...)
	p.held = append(p.held, p.parse(p.memory[start:]))
	return nil
}

func (p *pairer) parse(value []byte) oddRow {
	hashSize := 0
	if p.fold {
		hashSize = ids.Size
	}
	return oddRow{value[:hashSize], value[hashSize], value[hashSize+1:]}
}

func (p *pairer) isPair() bool {
	return p.oddRows == 2 && len(p.held) == 2 && p.held[0].side != p.held[1].side && !p.hasShared
}

func (p *pairer) endGroup() (err error) {
	// Like NULL in SQL, an empty key pairs with nothing.
	if p.isPair() && len(p.key) > 0 {
		err = p.visitPair(p.held[0], p.held[1])
		p.held = p.held[:0]
	}
	if err == nil {
		err = p.release()
	}
	p.oddRows = 0
	p.hasShared = false
	return err
}

// release visits the held rows as having no partner.
func (p *pairer) release() error {
	for _, row := range p.held {
		c := &p.change
		c.reset(OnlyMine)
		var earlier uint64
		p.myValues, earlier, _ = decode(p.myValues[:0], row.element) // It was decoded before it was sorted.
		c.Key = p.view.appendKey(c.Key, p.myValues)
		if row.side == mine {
			c.Mine = p.view.appendRow(c.Mine, p.myValues, 0)
		} else {
			c.Kind = OnlyTheirs
			c.Theirs = p.view.appendRow(c.Theirs, p.myValues, 0)
		}
		switch {
		case earlier > 0:
			c.Note = fmt.Sprintf("copy %d of this row", earlier+1)
		case len(p.key) == 0:
			c.Note = "empty key"
		case p.oddRows > 1 || p.hasShared:
			c.Note = "repeated key"
		}
		if err := p.visit(c); err != nil {
			return err
		}
	}
	p.held = p.held[:0]
	p.memory = p.memory[:0]
	return nil
}

func (p *pairer) visitPair(my, their oddRow) error {
	if my.side != mine {
		my, their = their, my
	}
	// Both were decoded before they were sorted.
	p.myValues, _, _ = decode(p.myValues[:0], my.element)
	p.theirValues, _, _ = decode(p.theirValues[:0], their.element)
	beyond := max(len(p.myValues), len(p.theirValues)) - p.view.width
	c := &p.change
	c.reset(Changed)
	c.Key = p.view.appendKey(c.Key, p.myValues)
	c.Mine = p.view.appendRow(c.Mine, p.myValues, beyond)
	c.Theirs = p.view.appendRow(c.Theirs, p.theirValues, beyond)
	differs := false
	for i := range c.Mine {
		changed := !equalCells(c.Mine[i].Value, c.Theirs[i].Value, p.fold)
		c.Mine[i].Changed = changed
		c.Theirs[i].Changed = changed
		differs = differs || changed
	}
	// Blanks in a column that has no name and no partner are no difference.
	if !differs {
		p.same++
		return nil
	}
	return p.visit(c)
}
