package diff

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var textLabels = [...]string{OnlyMine: "only mine    ", OnlyTheirs: "only theirs  ", Changed: "changed      ", Moved: "moved        "}

const arrow = " -> "

// appendText writes a change as one line. An arrow leads from what MINE has to what THEIRS has.
func appendText(out []byte, shape *Shape, change *Change) []byte {
	out = append(out, textLabels[change.Kind]...)
	cells := change.Mine
	if change.Kind == OnlyTheirs {
		cells = change.Theirs
	}
	switch {
	case shape.Unit == Rows:
		out = appendTextRow(out, shape, change, cells)
	case change.Kind == Moved:
		out = appendShown(out, change.Mine[0].Value, ">")
		out = append(out, arrow...)
		out = appendShown(out, change.Theirs[0].Value, ">")
	default:
		out = appendShown(out, cells[0].Value, "")
	}
	if change.Note != "" {
		out = fmt.Appendf(out, "  (%s)", change.Note)
	}
	return append(out, '\n')
}

// appendTextRow writes the key, and then the other cells. Of a changed row, it writes only
// those that have changed.
func appendTextRow(out []byte, shape *Shape, change *Change, cells []Cell) []byte {
	const separators = " =>"
	appendNamed := func(column int, value []byte) {
		out = appendShown(out, []byte(shape.Column(column).Name), separators)
		out = append(out, '=')
		out = appendShown(out, value, separators)
	}
	for i, column := range shape.Key {
		if i > 0 {
			out = append(out, ' ')
		}
		appendNamed(column, change.Key[i])
	}
	for i, cell := range cells {
		if slices.Contains(shape.Key, cell.Column) || !shape.shows(cell) || change.Kind == Changed && !cell.Changed {
			continue
		}
		out = append(out, "  "...)
		appendNamed(cell.Column, cell.Value)
		if cell.Changed {
			out = append(out, arrow...)
			out = appendShown(out, change.Theirs[i].Value, separators)
		}
	}
	return out
}

// appendShown writes a text so that all of it can be seen, and none of it is taken for one of
// the separators around it. Where that needs quotes, they are Go's.
func appendShown(out, text []byte, separators string) []byte {
	isPlain := len(text) > 0 && text[0] != '"' && text[0] != ' ' && text[len(text)-1] != ' ' &&
		!bytes.ContainsAny(text, separators) && !bytes.ContainsFunc(text, isHidden)
	if isPlain {
		return append(out, text...)
	}
	return strconv.AppendQuote(out, string(text))
}

func isHidden(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }

func appendTextSummary(out []byte, shape *Shape, counts Counts) []byte {
	last := [...]Kind{Lines: OnlyTheirs, Rows: Changed, Files: Moved}[shape.Unit]
	for kind := range last + 1 {
		out = fmt.Appendf(out, "%d %s, ", counts.Kinds[kind], strings.TrimSpace(textLabels[kind]))
	}
	return fmt.Appendf(out, "%d the same\n", counts.Same)
}
