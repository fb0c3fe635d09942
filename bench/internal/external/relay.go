package external

import (
	"fmt"
	"io"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/setmeet/setmeet/internal/wire"
)

// On the link, a program's bytes travel in Part frames. An empty Last frame is a mark:
// each side's first says that the session begins, and its second that its output has ended.

func writeMark(link io.Writer) error {
	_, err := link.Write(wire.AppendFrame(nil, wire.Last, nil))
	return err
}

func readMark(link io.Reader) error {
	_, _, err := wire.ReadFrame(link, nil)
	return err
}

// relay tells a side to go, and joins it to the link. The channel is closed once both
// directions and the process have ended well.
func (p *Pair) relay(s *side, link io.ReadWriter) <-chan struct{} {
	_, _ = io.WriteString(s.input, "go\n") // If the process has ended, its exit says more.
	var directions sync.WaitGroup
	for _, carry := range []func(*side, io.ReadWriter) error{p.send, p.receive} {
		directions.Go(func() {
			if err := carry(s, link); err != nil {
				p.fail(err)
			}
		})
	}
	ended := make(chan struct{})
	go func() {
		directions.Wait()
		<-s.exited
		if p.ctx.Err() == nil {
			close(ended)
		}
	}()
	return ended
}

// send carries a side's standard output to the link.
func (p *Pair) send(s *side, link io.ReadWriter) error {
	buffer := make([]byte, wire.MaxPayload)
	var frame []byte
	for {
		n, _ := s.output.Read(buffer)
		if n == 0 {
			return writeMark(link)
		}
		if p.bytesLeft.Add(-int64(n)) < 0 {
			return fmt.Errorf("the %s does not stop sending: the session is past %s", s.name, humanize.Bytes(uint64(p.bytesMax)))
		}
		p.count(s, n, true)
		frame = wire.AppendFrame(frame[:0], wire.Part, buffer[:n])
		if _, err := link.Write(frame); err != nil {
			return err
		}
	}
}

// receive carries the link to a side's standard input.
func (p *Pair) receive(s *side, link io.ReadWriter) error {
	var buffer []byte
	for {
		kind, payload, err := wire.ReadFrame(link, buffer)
		if err != nil {
			return err
		}
		if kind == wire.Last {
			_ = s.input.Close() // Stop may have closed it already.
			return nil
		}
		buffer = payload
		p.count(s, len(payload), false)
		_, _ = s.input.Write(payload) // A side may end without reading all that it was sent.
	}
}

// count takes bytes that a side sent or received as a sign of progress, and adds up the client's.
func (p *Pair) count(s *side, bytes int, sending bool) {
	p.watchdog.Reset(p.patience)
	if s == p.client {
		p.traffic.add(bytes, sending)
	}
}
