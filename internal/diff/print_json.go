package diff

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

func appendJSON(out []byte, shape *Shape, change *Change) []byte {
	out = append(out, `{"change":"`...)
	out = append(out, change.Kind.String()...)
	out = append(out, `","key":[`...)
	for i, part := range change.Key {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendJSONString(out, part)
	}
	out = append(out, ']')
	out = appendJSONRecord(out, shape, `,"mine":`, change.Mine)
	out = appendJSONRecord(out, shape, `,"theirs":`, change.Theirs)
	return append(out, "}\n"...)
}

// appendJSONRecord writes a row as an object, and a line or a path as a string.
func appendJSONRecord(out []byte, shape *Shape, member string, cells []Cell) []byte {
	if len(cells) == 0 {
		return out
	}
	out = append(out, member...)
	if shape.Unit != Rows {
		return appendJSONString(out, cells[0].Value)
	}
	out = append(out, '{')
	start := len(out)
	for _, cell := range cells {
		if !shape.shows(cell) {
			continue
		}
		if len(out) > start {
			out = append(out, ',')
		}
		out = appendJSONString(out, []byte(shape.Column(cell.Column).Name))
		out = append(out, ':')
		out = appendJSONString(out, cell.Value)
	}
	return append(out, '}')
}

// appendJSONString differs from a library's in one thing. A byte that is not UTF-8, as in a file's
// name, becomes one of U+DC80 to U+DCFF, as it does in Python. U+FFFD would make two names one.
func appendJSONString(out, text []byte) []byte {
	const escapedBytes = 0xdc00
	out = append(out, '"')
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\u%04x`, escapedBytes+int(text[0]))
		case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return append(out, '"')
}

func appendJSONSummary(out []byte, _ *Shape, counts Counts) []byte {
	out = append(out, '{')
	for kind, count := range counts.Kinds {
		out = fmt.Appendf(out, "%q:%d,", kindNames[kind], count)
	}
	return fmt.Appendf(out, "\"same\":%d}\n", counts.Same)
}
