package records

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/setmeet/setmeet/internal/failure"
)

// pathSizeMax bounds a field's dotted path. Each field under a long name repeats that
// name, so without it a line's paths could be far longer than the line.
const pathSizeMax = 1024

// lenientJSON leaves repeated names and broken text to be refused only in the fields that are used.
var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A fieldVisitor is given a field's dotted path, which lasts until it returns, and the
// field's value, which is a part of the line. An object's value is only its opening brace.
type fieldVisitor func(path []byte, value jsontext.Value) error

// A jsonParser walks the fields of one line after another, and reuses its memory.
type jsonParser struct {
	decoder jsontext.Decoder
	source  bytes.Buffer
	line    []byte
	path    []byte
}

// eachField visits the fields of a line's object and of the objects in it, but not of those in lists.
func (p *jsonParser) eachField(line []byte, visit fieldVisitor) error {
	p.line = line
	p.path = p.path[:0]
	p.source = *bytes.NewBuffer(line)
	p.decoder.Reset(&p.source, lenientJSON...)
	if p.decoder.PeekKind() != '{' {
		return errNotJSONLines("it is not a JSON object")
	}
	err := p.eachMember(visit)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errNotJSONLines("its JSON object does not end on that line")
	}
	broken, isBroken := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case isBroken:
		return failure.New(failure.Damaged, "it is not JSON from byte %d on: %.200v", broken.ByteOffset+1, broken.Err)
	case err == nil && !isBlank(line[p.decoder.InputOffset():]):
		return errNotJSONLines("it has more after its JSON object")
	}
	return err
}

func errNotJSONLines(cause string) error {
	return failure.New(failure.Damaged, "%s", cause).
		Advise("JSON Lines has one whole object on each line, as jq -c writes them, or jq -c '.[]' from a list")
}

// eachMember reads the object that comes next.
func (p *jsonParser) eachMember(visit fieldVisitor) error {
	_, err := p.decoder.ReadToken()
	prefix := len(p.path)
	for err == nil && p.decoder.PeekKind() != '}' {
		p.path = p.path[:prefix]
		err = p.readMember(visit)
	}
	if err != nil {
		return err
	}
	_, err = p.decoder.ReadToken()
	return err
}

func (p *jsonParser) readMember(visit fieldVisitor) error {
	name, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	p.path, _ = jsontext.AppendUnquote(p.path, name) // A name that is not Unicode only matches no column.
	if len(p.path) > pathSizeMax {
		return failure.New(failure.LongRecord, "the path of the field %.40q is longer than the limit of %d bytes", p.path, pathSizeMax)
	}
	if p.decoder.PeekKind() == '{' {
		err := visit(p.path, openingBrace)
		if err != nil {
			return err
		}
		p.path = append(p.path, '.')
		return p.eachMember(visit)
	}
	value, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	// The decoder's own value lasts only until its next call.
	end := int(p.decoder.InputOffset())
	return visit(p.path, p.line[end-len(value):end])
}

var openingBrace = jsontext.Value("{")
