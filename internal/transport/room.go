package transport

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/setmeet/setmeet/internal/wire"
)

// Terms are what a room's host tells its guest before the session.
type Terms struct {
	KeyRules     string    `json:"key_rules" doc:"The descriptor of the host's key rules, which the guest adopts"`
	KeyColumns   []string  `json:"key_columns,omitempty" doc:"The names of the key's columns, if the host has a table with a header"`
	SharesKeys   bool      `json:"shares_keys" doc:"The guest may fetch the host's keys"`
	WholeRecords bool      `json:"whole_records" doc:"For a diff, the guest may also fetch whole rows, or files' paths"`
	Expires      time.Time `json:"expires,omitzero" doc:"When the room closes, if no guest has come"`
}

// An Invitation is the relay's answer to a host's terms.
type Invitation struct {
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`
}

// An Arrival tells a host that its guest has come.
type Arrival struct {
	Guest bool `json:"guest"`
}

// RoomID matches the id of a room: 8 characters for its replica, and 26 that are secret.
var RoomID = regexp.MustCompile(`^[A-Z2-7]{34}$`)

// SendNote writes a value as one frame of JSON. Notes go before and between a room's sessions.
func SendNote(stream io.Writer, note any) error {
	text, err := json.Marshal(note)
	if err != nil {
		return err
	}
	if len(text) > wire.MaxPayload {
		return errors.New("the names of the columns are too long to send")
	}
	_, err = stream.Write(wire.AppendFrame(nil, wire.Last, text))
	return err
}

// ReceiveNote reads what SendNote has written, and no byte beyond it.
func ReceiveNote(stream io.Reader, note any) error {
	kind, text, err := wire.ReadFrame(stream, nil)
	if err != nil {
		return err
	}
	if kind != wire.Last || json.Unmarshal(text, note) != nil {
		return wire.Malformed("something other than the note that was due")
	}
	return nil
}

// A Host is the side of a room that invites.
type Host struct {
	*Link
	rooms *url.URL
	total time.Duration
}

// DialRooms connects to a server as the host of a room, which Invite then opens.
func DialRooms(ctx context.Context, client *http.Client, server *url.URL, token string, limits Limits) (*Host, error) {
	rooms := server.JoinPath("v1", "rooms")
	writes := new(gatherer)
	conn, _, err := dial(ctx, writes.underClient(client), rooms, token, limits)
	if err != nil {
		return nil, err
	}
	// The limit on the session's time begins only when the guest has come.
	link := newLink(ctx, newSocket(conn, writes), Limits{Silence: limits.Silence})
	return &Host{Link: link, rooms: rooms, total: limits.Total}, nil
}

// Invite opens the room, and returns its URL.
func (h *Host) Invite(terms Terms) (room *url.URL, expires time.Time, err error) {
	if err := SendNote(h, terms); err != nil {
		return nil, expires, err
	}
	var invitation Invitation
	if err := ReceiveNote(h, &invitation); err != nil {
		return nil, expires, err
	}
	if !RoomID.MatchString(invitation.ID) {
		return nil, expires, wire.Malformed("something other than a room's id")
	}
	room = h.rooms.JoinPath(invitation.ID)
	room.User = nil // The URL is for someone else.
	return room, invitation.Expires, nil
}

// AwaitGuest returns when the guest has come. The host then serves it a session.
func (h *Host) AwaitGuest() error {
	err := ReceiveNote(h, new(Arrival))
	if err == nil && h.total > 0 {
		timer := time.AfterFunc(h.total, func() { h.close(errTooLong(h.total)) })
		context.AfterFunc(h.open, func() { timer.Stop() })
	}
	return err
}

// DescribeRoom returns the terms of a room that is waiting. It does not take the guest's place.
func DescribeRoom(ctx context.Context, client *http.Client, room *url.URL, limits Limits) (terms Terms, err error) {
	if limits.Silence > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limits.Silence, limits.ErrSilent())
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, room.String(), nil)
	if err != nil {
		return terms, err
	}
	response, err := client.Do(request)
	if err != nil {
		return terms, RequestError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return terms, ResponseError(response)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 8*wire.MaxPayload)).Decode(&terms)
	if err != nil || terms.KeyRules == "" {
		return terms, ResponseError(response)
	}
	return terms, nil
}

// WatchRoom returns the server's refusal as soon as a room waits no longer, or else the error of ctx.
// It bears with any other failure, which says nothing about the host.
func WatchRoom(ctx context.Context, client *http.Client, room *url.URL) error {
	held := *room
	held.RawQuery = "wait=true"
	for {
		// A server that answers early is asked only once a second.
		next := time.After(time.Second)
		_, err := DescribeRoom(ctx, client, &held, DefaultLimits)
		refusal, isRefusal := errors.AsType[*StatusError](err)
		if isRefusal && (refusal.Status == http.StatusNotFound || refusal.Status == http.StatusConflict) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-next:
		}
	}
}

// OverConn returns the link on a connection, which closes with it.
func OverConn(ctx context.Context, conn net.Conn, limits Limits) *Link {
	return newLink(ctx, plainConn{conn}, limits)
}

type plainConn struct{ net.Conn }

func (c plainConn) finish(reason error) error {
	_ = c.Close() // All that was written has been taken.
	return reason
}
