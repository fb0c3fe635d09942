package lockbench

import (
	"bufio"
	"context"
	"encoding/binary"
	"net"
	"sync/atomic"
)

// A tcpPeer is what the baselines' peers have in common. Their messages are varints.
type tcpPeer struct {
	conns           []net.Conn
	entered         chan struct{} // It gets a value when the peer may enter.
	messages, bytes atomic.Int64
}

// send ignores a failure, since a broken link shows as a peer that is never served.
func (p *tcpPeer) send(conn net.Conn, value uint64) {
	n, _ := conn.Write(binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64), value))
	p.messages.Add(1)
	p.bytes.Add(int64(n))
}

// await returns when the peer may enter.
func (p *tcpPeer) await(ctx context.Context) error {
	select {
	case <-p.entered:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *tcpPeer) Traffic() (messages, bytes int64) { return p.messages.Load(), p.bytes.Load() }

func (p *tcpPeer) Close() error {
	for _, conn := range p.conns {
		_ = conn.Close() // Only a second Close fails.
	}
	return nil
}

// receive handles each message until the connection ends.
func receive(conn net.Conn, handle func(value uint64)) {
	reader := bufio.NewReader(conn)
	for {
		value, err := binary.ReadUvarint(reader)
		if err != nil {
			return
		}
		handle(value)
	}
}

// connect returns the two ends of a new loopback connection. Close will close both.
func (p *tcpPeer) connect(listener net.Listener) (near, far net.Conn, err error) {
	near, err = net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return nil, nil, err
	}
	p.conns = append(p.conns, near)
	far, err = listener.Accept()
	if err != nil {
		return nil, nil, err
	}
	p.conns = append(p.conns, far)
	return near, far, nil
}
