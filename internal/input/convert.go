package input

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"

	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/tocsv"
)

// ownLimits are for the user's own files.
var ownLimits = tocsv.Limits{Text: math.MaxInt64, Row: records.MaxSize, Memory: 8 << 30}

// Sniff says whether the content is a table that is not text. It returns the content again, whole.
func Sniff(content io.Reader, format records.Format) (records.Binary, io.Reader, error) {
	if format.Options().Key == "" {
		return records.NotBinary, content, nil
	}
	buffered := bufio.NewReader(content)
	start, err := buffered.Peek(records.MagicSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return records.NotBinary, nil, err
	}
	return format.Binary(start), buffered, nil
}

// Converted is a Parquet file or a workbook as CSV. That is kept in a temporary file, because
// it is many times faster to read again.
type Converted struct {
	*Spool
	binary records.Binary
	format records.Format
}

// Convert turns a binary table into CSV.
func Convert(ctx context.Context, file *io.SectionReader, binary records.Binary, format records.Format, limits tocsv.Limits) (*Converted, error) {
	spool, err := NewSpool()
	if err != nil {
		return nil, err
	}
	job := tocsv.Job{File: file, Output: spool, End: format.Options().End(), Limits: limits}
	if binary == records.Parquet {
		err = job.Parquet(ctx, format.NeededColumns)
	} else {
		err = job.Workbook(ctx, format.Options().Sheet)
	}
	if err != nil {
		_ = spool.Close() // The first error says more.
		return nil, format.Advise(err)
	}
	return &Converted{Spool: spool, binary: binary, format: format}, nil
}

// Open returns a reader of the rows from their start. Many may read at once.
func (c *Converted) Open() (records.Reader, error) {
	return c.format.OpenConverted(c.binary, io.NewSectionReader(c.Spool, 0, math.MaxInt64))
}

// SpoolOf copies content to a temporary file. Binary tables are read from their end, so they cannot be streamed.
func SpoolOf(content io.Reader) (*Spool, *io.SectionReader, error) {
	spool, err := NewSpool()
	if err != nil {
		return nil, nil, err
	}
	// Only the spool's own Write explains a full disk.
	size, err := io.Copy(struct{ io.Writer }{spool}, content)
	if err != nil {
		_ = spool.Close() // The first error says more.
		return nil, nil, err
	}
	return spool, io.NewSectionReader(spool, 0, size), nil
}

// convert is Convert for the source, whose unpacked content is given. The source keeps the result until it is closed.
func (s *Source) convert(ctx context.Context, content io.Reader, binary records.Binary, format records.Format) (*Converted, error) {
	file := s.content
	if !s.inPlace() || records.Packing(s.Name) != "" {
		spool, copied, err := SpoolOf(content)
		if err != nil {
			return nil, err
		}
		defer spool.Close()
		file = copied
	} else if s.Progress != nil {
		s.Progress.Unknown.Store(true) // The file is not read from start to end.
	}
	converted, err := Convert(ctx, file, binary, format, ownLimits)
	if err == nil {
		s.converted = append(s.converted, converted)
	}
	return converted, err
}
