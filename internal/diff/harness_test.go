package diff

import (
	"bytes"
	"net"
	"strings"

	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/intersect"
)

// A text is a records.Scanner in memory.
type text struct {
	format  records.Format
	content string
}

func (t text) Scan(work func(records.Reader, *records.Batch), drain func(*records.Batch) error) error {
	reader, err := t.format.Open(strings.NewReader(t.content))
	if err != nil {
		return err
	}
	return records.Scan(reader, func(b *records.Batch) { work(reader, b) }, drain)
}

func openText(content string, options records.Options, selection Selection) (*Table, error) {
	format, err := options.Format(records.Input{})
	if err == nil {
		format, err = format.WithOwnRules()
	}
	if err != nil {
		return nil, err
	}
	reader, err := format.Open(strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	return OpenTable("the table", text{format, content}, reader.Header(), format, selection)
}

// A memorySpill stands in for a temporary file.
type memorySpill struct{ bytes.Buffer }

func (s *memorySpill) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(s.Bytes()).ReadAt(p, at)
}

func (*memorySpill) Close() error { return nil }

// A job is two tables to compare.
type job struct {
	mine, theirs string
	options      records.Options
	theirOptions *records.Options // if they differ
	selection    Selection
	storage      Storage
}

// compare holds a real session, and also returns the bytes of both directions.
func (j job) compare() (_ Comparison, traffic int64, err error) {
	if j.theirOptions == nil {
		j.theirOptions = &j.options
	}
	myTable, err := openText(j.mine, j.options, j.selection)
	if err != nil {
		return nil, 0, err
	}
	theirTable, err := openText(j.theirs, *j.theirOptions, j.selection)
	if err != nil {
		return nil, 0, err
	}
	theirSide, err := theirTable.Load(0)
	if err != nil {
		return nil, 0, err
	}
	client, server := net.Pipe()
	defer client.Close()
	go func() {
		defer server.Close()
		if theirTable.Heading().Send(server) == nil {
			options := intersect.Options{KeyRules: theirSide.KeyRules, Elements: theirSide.Keys, ElementsAt: theirSide.KeysAt}
			_, _ = intersect.Serve(server, theirSide.Set, options)
		}
	}()
	heading, headingSize, err := ReceiveHeading(client)
	if err == nil {
		err = myTable.Match(heading)
	}
	if err != nil {
		return nil, 0, err
	}
	mySide, err := myTable.Load(0)
	if err != nil {
		return nil, 0, err
	}
	comparison := myTable.Compare(j.storage)
	result, err := intersect.Intersect(client, mySide.Set, intersect.Options{KeyRules: mySide.KeyRules, OnlyTheirs: comparison.AddTheirs})
	if err != nil {
		return nil, 0, err
	}
	return comparison, headingSize + result.BytesSent + result.BytesReceived, comparison.AddMine(result)
}

// printed returns the changes as text, without the counts, or else the error.
func (j job) printed() string {
	comparison, _, err := j.compare()
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	style := Styles[0]
	style.endsWithSummary = false
	if _, err := style.Print(&out, comparison); err != nil {
		return err.Error()
	}
	return out.String()
}
