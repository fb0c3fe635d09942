package lockclient

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/wire"
)

// acceptLinks takes other members' direct links, until the listener is closed.
func (p *Peer) acceptLinks() {
	for {
		raw, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Most likely the process is out of descriptors.
			continue
		}
		go p.serveLink(raw)
	}
}

// serveLink ends at any fault, of which the other end learns when it next asks for an echo.
func (p *Peer) serveLink(raw net.Conn) {
	defer raw.Close()
	m := p.currentMembership()
	if m == nil || m.mesh == nil {
		return
	}
	stopWatching := context.AfterFunc(m.alive, func() { _ = raw.Close() })
	defer stopWatching()

	_ = raw.SetDeadline(time.Now().Add(handshakeMax)) // It fails only once the connection has.
	conn := tls.Server(raw, m.mesh.tls)
	var meant lock.ID
	if err := binary.Read(conn, binary.BigEndian, &meant); err != nil || meant != m.id {
		return
	}
	err := raw.SetDeadline(time.Time{})
	buffer := make([]byte, lock.MaxPacket)
	for err == nil {
		err = m.serveFrame(conn, buffer)
	}
}

// serveFrame reads one frame of a direct link, and echoes it or hands it to the
// machine. It takes the mutex.
func (m *membership) serveFrame(conn net.Conn, buffer []byte) error {
	header := buffer[:1]
	if _, err := io.ReadFull(conn, header); err != nil {
		return err
	}
	length := header[0]
	if length == emptyFrame {
		_, err := conn.Write(header)
		return err
	}
	if length > lock.MaxPacket {
		return wire.Malformed("a lock message of %d bytes", length)
	}
	packet := buffer[:length]
	if _, err := io.ReadFull(conn, packet); err != nil {
		return err
	}

	m.peer.mu.Lock()
	defer m.peer.mu.Unlock()
	if m.ended {
		return net.ErrClosed
	}
	now := m.peer.now()
	step, err := m.machine.ReceiveDirect(now, packet)
	if err != nil {
		return err
	}
	m.carryOut(now, step)
	return nil
}
