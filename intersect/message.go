package intersect

// A Message describes one protocol message, sent or received, for Options.OnMessage.
type Message struct {
	// Sent says that this side sent it.
	Sent bool
	// Steps are its parts, by their names in docs/protocol.md, after "hello" or
	// "opening". It has none if its sender only passed the turn.
	Steps []string
	// Bytes is its size, with its frames' headers.
	Bytes int64
	// Mine is how many candidates this side has left, and Theirs how many the other last reported.
	Mine, Theirs int
}

// report tells the caller of the message just completed.
func (m *machine) report(sent bool) {
	if m.options.OnMessage == nil {
		return
	}
	var steps []string
	switch m.messages {
	case 1:
		steps = []string{"hello"}
	case 2:
		steps = []string{"opening"}
	}
	latest := m.received
	if sent {
		latest = m.sent
	}
	total := m.out.Written() + m.in.Received()
	m.options.OnMessage(Message{
		Sent:   sent,
		Steps:  append(steps, latest.steps.names()...),
		Bytes:  total - m.reported,
		Mine:   m.count(),
		Theirs: m.peer.count,
	})
	m.reported = total
}
