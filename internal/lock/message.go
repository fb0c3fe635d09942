package lock

import (
	"encoding/binary"
	"time"

	"github.com/setmeet/setmeet/internal/wire"
)

// A Kind is the low four bits of a packet's first byte. Flags are the rest.
type Kind uint8

const kindMask = 0x0f

// These are the kinds of packet. docs/lock-protocol.md lists their fields.
const (
	// From member to member.
	Request Kind = iota + 1
	Token
	Busy
	// From a member to the coordinator.
	Join
	Renew
	Report
	Leave
	// From the coordinator to a member.
	Lease
	Freeze
	Install
	End
)

// MaxPacket is the most bytes that a packet has.
const MaxPacket = 1 + 3*binary.MaxVarintLen64

// A Packet is an encoded message, which the driver may keep. A member's packet
// goes to the coordinator, unless the driver has a direct link to To.
type Packet struct {
	To   ID // To is zero for the coordinator.
	Kind Kind
	Data []byte
}

// AmongMembers reports whether the kind is one whose loss must be told to Lost.
func (k Kind) AmongMembers() bool { return k <= Busy }

func (k Kind) fromCoordinator() bool { return k >= Lease }

// Flags mean something only in their own kinds.
const (
	flagTry     = 1 << 4 // Request
	flagFrozen  = 1 << 4 // Renew
	flagReset   = 1 << 5 // Renew
	flagInside  = 1 << 4 // Report
	flagWaiting = 1 << 5 // Report
)

// A message is a decoded packet. Each kind uses only the fields that layout gives it.
type message struct {
	kind    Kind
	flags   byte
	to      uint64
	epoch   uint64
	member  uint64 // member is the requester in a Request, and the root in an Install.
	counter uint64
	serial  uint64 // serial pairs a Lease with its Join or Renew.
	millis  uint64 // millis is the lease asked for, the time waited, or the time to wait.
	reason  uint64
}

func (m *message) has(flag byte) bool { return m.flags&flag != 0 }

// A field is a varint within bounds.
type field struct {
	value       *uint64
	least, most uint64
}

// layout returns the fields of the message's kind in order, and the flags that it may have.
func (m *message) layout() (fields [3]field, flags byte) {
	const top = 1<<64 - 1
	to := field{&m.to, 1, top}
	member := field{&m.member, 1, top}
	epoch := field{&m.epoch, 1, maxEpoch}
	serial := field{&m.serial, 1, top}
	millis := field{&m.millis, 0, 1 << 40}
	switch m.kind {
	case Request:
		fields = [3]field{to, epoch, member}
		flags = flagTry
	case Token:
		fields = [3]field{to, epoch, {&m.counter, 0, maxCounter}}
	case Busy:
		fields = [3]field{to, epoch}
	case Join:
		fields = [3]field{serial, {&m.millis, toMillis(MinTTL), toMillis(MaxTTL)}}
	case Renew:
		fields = [3]field{serial, {&m.epoch, 0, maxEpoch}} // A joiner may have no epoch yet.
		flags = flagFrozen | flagReset
	case Report:
		fields = [3]field{epoch, millis}
		flags = flagInside | flagWaiting
	case Lease:
		fields = [3]field{serial}
	case Freeze:
		fields = [3]field{epoch}
	case Install:
		fields = [3]field{epoch, member}
	case End:
		fields = [3]field{{&m.reason, uint64(Unknown), uint64(TooLong)}, millis}
	}
	return fields, flags
}

func (m *message) packet() Packet {
	data := make([]byte, 1, MaxPacket)
	data[0] = byte(m.kind) | m.flags
	fields, _ := m.layout()
	for _, f := range fields {
		if f.value != nil {
			data = binary.AppendUvarint(data, *f.value)
		}
	}
	return Packet{To: ID(m.to), Kind: m.kind, Data: data}
}

func (m *message) decode(data []byte) error {
	if len(data) == 0 {
		return wire.Malformed("an empty lock message")
	}
	m.kind = Kind(data[0] & kindMask)
	m.flags = data[0] &^ kindMask
	data = data[1:]
	fields, flags := m.layout()
	if m.kind < Request || m.kind > End || m.flags&^flags != 0 {
		return wire.Malformed("a lock message of an unknown kind")
	}
	for _, f := range fields {
		if f.value == nil {
			break
		}
		value, n := binary.Uvarint(data)
		padded := n > 1 && data[n-1] == 0 // A message has only one encoding.
		if n <= 0 || padded || value < f.least || value > f.most {
			return wire.Malformed("a lock message with a missing or invalid field")
		}
		*f.value = value
		data = data[n:]
	}
	if len(data) > 0 {
		return wire.Malformed("a lock message with bytes after its end")
	}
	return nil
}

func misdirected() error { return wire.Malformed("a lock message that is not for this link") }

// toMillis rounds up, so that the coordinator never times a shorter lease than the member.
func toMillis(d time.Duration) uint64 {
	return uint64((max(d, 0) + time.Millisecond - 1) / time.Millisecond)
}

func (m *message) duration() time.Duration { return time.Duration(m.millis) * time.Millisecond }

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}
