package input

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"
)

// Progress counts the bytes that sources have to read, and those that they have.
type Progress struct {
	Total, Done atomic.Int64
	Unknown     atomic.Bool // the total leaves out a pipe
}

// A watched reader shows progress, and can be stopped in the middle of a large file.
type watched struct {
	ctx      context.Context
	content  io.Reader
	progress *Progress
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.content.Read(p)
	if w.progress != nil {
		w.progress.Done.Add(int64(n))
	}
	return n, cmp.Or(context.Cause(w.ctx), err)
}

// watch counts one pass over a file or a pipe.
func (s *Source) watch(data io.Reader) io.Reader {
	if s.Progress == nil {
		return data
	}
	if section, ok := data.(*io.SectionReader); !ok {
		s.Progress.Unknown.Store(true)
	} else if s.inPlace() {
		s.Progress.Total.Add(section.Size())
	} else if info, err := s.spool.Stat(); err == nil {
		s.Progress.Total.Add(info.Size())
	}
	return watched{context.Background(), data, s.Progress}
}
