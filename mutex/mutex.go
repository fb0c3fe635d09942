// Package mutex is Naimi and Trehel's distributed mutual exclusion, in the form
// that Lavault analyses (INRIA report 1309, 1990).
//
// One token exists, and only its holder may enter. The Last pointers form a
// tree whose root asked most recently; a request climbs to that root and turns
// every pointer on its way to the requester. The Next pointers form the queue
// along which the token travels. Among n nodes an entry takes H(n−1) ≈ ln n
// messages on average.
//
// A Node does no I/O: each step returns at most one message for the caller to
// deliver. If every message arrives exactly once, in any order, and no node
// fails, then at most one node is inside and every request is served. Nothing
// here survives a lost message or a crash.
package mutex

// An ID names a node.
type ID uint64

// None is the ID of no node.
const None ID = 0

// A Message is the token, or a request for it.
type Message struct {
	To        ID
	Requester ID // Requester is the node that wants the token, or None if the message is the token.
}

// A Node is one participant. It is a plain value, so a copy is a snapshot.
type Node struct {
	self       ID
	last       ID   // last is the node's parent in the tree, or None at a root.
	next       ID   // next is the node that gets the token after this one, or None.
	token      bool // token is set while the token is here.
	requesting bool // requesting is set from Request until Release.
}

// New returns a node of a star whose root has the token. A node may be added at
// any time, with the same root as the others.
func New(self, root ID) Node {
	if self == root {
		return Node{self: self, token: true}
	}
	return Node{self: self, last: root}
}

// Request asks to enter. A node that has the token is Inside at once, and one
// that has asked already keeps its place.
func (n *Node) Request() (m Message, send bool) {
	if n.requesting {
		return Message{}, false
	}
	n.requesting = true
	if n.last == None {
		return Message{}, false
	}
	m = Message{To: n.last, Requester: n.self}
	n.last = None
	return m, true
}

// Receive takes a message addressed to this node, which may then be Inside.
func (n *Node) Receive(in Message) (m Message, send bool) {
	switch {
	case in.Requester == None:
		n.token = true
		return Message{}, false
	case n.last != None:
		// The request climbs on towards the root.
		m = Message{To: n.last, Requester: in.Requester}
		send = true
	case n.requesting:
		// This root is inside or waiting, so the requester queues behind it.
		n.next = in.Requester
	default:
		// This root is idle, so it has the token and gives it away.
		n.token = false
		m = Message{To: in.Requester}
		send = true
	}
	n.last = in.Requester
	return m, send
}

// Release leaves, and passes the token on if a node waits for it. It does
// nothing unless the node is Inside: a request cannot be withdrawn.
func (n *Node) Release() (m Message, send bool) {
	if !n.Inside() {
		return Message{}, false
	}
	n.requesting = false
	if n.next == None {
		return Message{}, false
	}
	m = Message{To: n.next}
	n.next = None
	n.token = false
	return m, true
}

// Inside reports whether the node is in its critical section.
func (n *Node) Inside() bool { return n.requesting && n.token }

// Waiting reports whether the node has asked for the token and lacks it.
func (n *Node) Waiting() bool { return n.requesting && !n.token }

// HasToken reports whether the token is here, in use or not.
func (n *Node) HasToken() bool { return n.token }

// Last returns the node's parent in the tree, or None at a root.
func (n *Node) Last() ID { return n.last }

// Next returns the node that follows this one in the queue, or None.
func (n *Node) Next() ID { return n.next }
