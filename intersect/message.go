package intersect

// A Message describes one that has crossed, for Options.OnMessage.
type Message struct {
	Sent bool // by this side
	// Steps are its parts, by their names in docs/protocol.md, after "hello" or
	// "opening". It has none if its sender only passed the turn.
	Steps []string
	Bytes int64
	// The candidates left on this side, and those that the other last reported.
	Mine, Theirs int
}

var stepNames = []string{
	"sketch", "more", "syndromes", "pointers", "table", "ordered-table", "ribbon", "hits", "elements", "digest", "done", "bits", "stop",
}

func (s step) names() (names []string) {
	for bit, name := range stepNames {
		if s>>bit&1 != 0 {
			names = append(names, name)
		}
	}
	return names
}

// report tells the caller of the message just completed.
func (m *machine) report(sent bool) {
	if m.options.OnMessage == nil {
		return
	}
	steps := m.heard.steps.names()
	if sent {
		steps = m.sent.steps.names()
	}
	if m.messages <= 2 {
		steps = append([]string{[]string{"hello", "opening"}[m.messages-1]}, steps...)
	}
	total := m.out.Written() + m.in.Received()
	m.options.OnMessage(Message{sent, steps, total - m.reported, m.count(), m.peer.count})
	m.reported = total
}
