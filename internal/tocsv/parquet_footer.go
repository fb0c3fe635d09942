package tocsv

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// depthMax bounds the nesting of a schema, of Thrift's values and of XML's elements.
	depthMax = 100
	// thriftItemCost is about the most memory that one item of a list is decoded into.
	thriftItemCost = 512
)

var errTooDeep = errors.New("it is nested too deeply")

// checkFooter makes sure that the library can decode the file's description of itself.
func checkFooter(file *io.SectionReader, memory int64) error {
	var end [8]byte
	_, err := file.ReadAt(end[:], file.Size()-int64(len(end)))
	switch {
	case string(end[4:]) == "PARE":
		return errors.New("it is encrypted")
	case err != nil || string(end[4:]) != "PAR1":
		return errors.New("it does not end as one does")
	}
	size := int64(binary.LittleEndian.Uint32(end[:]))
	start := file.Size() - int64(len(end)) - size
	if start < 0 {
		return errors.New("its footer is longer than the file")
	}
	// The library holds two copies.
	if 2*size > memory {
		return errMemory(memory)
	}
	var footer struct {
		Schema []format.SchemaElement `thrift:"2,required"`
	}
	_, err = readThrift(io.NewSectionReader(file, start, size), &footer, memory)
	if err != nil {
		return err
	}
	return checkSchemaDepth(footer.Schema)
}

func checkSchemaDepth(schema []format.SchemaElement) error {
	var childrenLeft []int32 // of each group that is open
	for _, element := range schema {
		if len(childrenLeft) > 0 {
			childrenLeft[len(childrenLeft)-1]--
		}
		childrenLeft = append(childrenLeft, element.NumChildren.V)
		if len(childrenLeft) > depthMax {
			return errTooDeep
		}
		for len(childrenLeft) > 0 && childrenLeft[len(childrenLeft)-1] <= 0 {
			childrenLeft = childrenLeft[:len(childrenLeft)-1]
		}
	}
	return nil
}

// readThrift decodes the struct that a section begins with, and returns its size. The decoder
// allocates what a list or a string says that it needs, so the struct is first walked without it.
func readThrift(section *io.SectionReader, into any, memory int64) (size int64, err error) {
	var protocol thrift.CompactProtocol
	source := bufio.NewReaderSize(section, 512)
	walker := thriftWalker{Reader: protocol.NewReader(source), source: source, memory: memory}
	err = walker.skip(thrift.STRUCT, 0)
	if err != nil {
		return 0, err
	}
	size, _ = section.Seek(0, io.SeekCurrent) // This cannot fail.
	size -= int64(source.Buffered())
	encoded := make([]byte, size)
	_, err = section.ReadAt(encoded, 0)
	if err != nil {
		return 0, err
	}
	return size, thrift.Unmarshal(&protocol, encoded, into)
}

type thriftWalker struct {
	thrift.Reader
	source       *bufio.Reader
	cost, memory int64
}

func (w *thriftWalker) skip(kind thrift.Type, depth int) (err error) {
	if depth > depthMax {
		return errTooDeep
	}
	if w.cost > w.memory {
		return errMemory(w.memory)
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = w.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = w.ReadInt64()
	case thrift.DOUBLE:
		_, err = w.ReadFloat64()
	case thrift.BINARY:
		err = w.skipBinary()
	case thrift.LIST:
		err = w.skipList(depth)
	case thrift.STRUCT:
		err = w.skipFields(depth)
	default:
		err = fmt.Errorf("its metadata has the unknown type %d", kind)
	}
	return err
}

func (w *thriftWalker) skipBinary() error {
	length, err := w.ReadLength()
	if err != nil {
		return err
	}
	w.cost += int64(length)
	_, err = w.source.Discard(length)
	return err
}

func (w *thriftWalker) skipList(depth int) error {
	list, err := w.ReadList()
	itemCost := int64(16)
	if list.Type == thrift.STRUCT {
		itemCost = thriftItemCost
	}
	for i := int32(0); i < list.Size && err == nil; i++ {
		w.cost += itemCost
		err = w.skip(list.Type, depth+1)
	}
	return err
}

func (w *thriftWalker) skipFields(depth int) error {
	for {
		field, err := w.ReadField()
		if err != nil || field.Type == thrift.STOP {
			return err
		}
		// A field's type is all that there is of a boolean.
		if field.Type == thrift.TRUE || field.Type == thrift.FALSE {
			continue
		}
		err = w.skip(field.Type, depth+1)
		if err != nil {
			return err
		}
	}
}
