package intersect

import (
	"errors"
	"fmt"
)

// Stop is one of the paper's three ways to end.
type Stop int

const (
	// Cost goes on while a round is expected to save more than it costs, and then
	// exchanges the candidates. It is exact. Both sides must set Options.Elements.
	Cost Stop = iota
	// Stable ends when nothing has changed for Q rounds. Strangers may remain.
	Stable
	// Disjoint ends after C·log₂log₂ n rounds. It tells only whether Common is
	// zero, and may be wrong that it is not.
	Disjoint
)

// PaperOptions adjust the Paper method. A zero field has its default.
type PaperOptions struct {
	// Stop is the rule that ends the session.
	Stop Stop

	// These are the Cost rule's prices, in bits: of hashing a candidate, of a round, and of
	// sending an element. By default the first two follow from the link and the tables,
	// and Gamma is the price of a 32-byte element.
	Alpha, Beta, Gamma float64

	// Q is how many rounds without a change end the Stable rule: 1 to 50, by default 10.
	Q int
	// C is the Disjoint rule's factor: 1 to 20, by default 3.
	C float64

	// TableSize is a table's number of cells, as a multiple of both sides' elements
	// together: ¼ to 16, by default 1.
	TableSize float64
	// Shrink sizes each table by the candidates that are left. Disjoint sets then cost O(n)
	// bits, but O(log n) rounds.
	Shrink bool
}

const (
	tableSizeMin = 0.25
	// shrunkMin keeps a table from becoming too small to drop anything.
	shrunkMin = 64
	// paperRoundsMax leaves the messages that end a session.
	paperRoundsMax = messagesMax/2 - 4
)

// Check reports options that are out of range or contradict each other.
func (o PaperOptions) Check() error {
	within := func(value, least, most float64) bool { return value == 0 || least <= value && value <= most }
	switch {
	case o.Stop < Cost || o.Stop > Disjoint:
		return fmt.Errorf("there is no stopping rule %d", o.Stop)
	case !within(o.Alpha, 0, 1e18) || !within(o.Beta, 0, 1e18) || !within(o.Gamma, 0, 1e18):
		return errors.New("alpha, beta and gamma are numbers of bits, up to 1e18")
	case !within(float64(o.Q), 1, 50):
		return errors.New("the stable rule's q must be from 1 to 50")
	case !within(o.C, 1, 20):
		return errors.New("the disjoint rule's c must be from 1 to 20")
	case !within(o.TableSize, tableSizeMin, 16):
		return errors.New("the table size must be from 0.25 to 16 times the keys")
	case o.Shrink && o.Stop == Disjoint:
		return errors.New("shrinking tables take more rounds than the disjoint rule gives them")
	}
	return nil
}

// SendsElements reports whether a session with these options may send this
// side's elements, and so needs Options.Elements on both sides.
func (o *Options) SendsElements() bool {
	return o.Method == Naive || o.Method == Paper && o.Paper.Stop == Cost
}
