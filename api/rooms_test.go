package api_test

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// A room is one that a test hosts.
type room struct {
	host *transport.Host
	url  *url.URL
	// path is that of the URL, below any prefix.
	path string
}

func (s *service) invite(t *testing.T, token string) room {
	t.Helper()
	host := must(transport.DialRooms(t.Context(), transport.HTTPClient, must(url.Parse(s.url)), token, transport.Limits{}))
	t.Cleanup(func() { host.Close(nil) })
	link, _, err := host.Invite(transport.Terms{KeyRules: "text/1", KeyColumns: []string{"mail"}})
	if err != nil {
		t.Fatal(err)
	}
	return room{host: host, url: link, path: strings.TrimPrefix(link.String(), s.url)}
}

func (r room) dial(t *testing.T) (*transport.Link, error) {
	guest, err := transport.Dial(t.Context(), transport.HTTPClient, r.url, "", transport.Limits{})
	if err == nil {
		t.Cleanup(func() { guest.Close(nil) })
	}
	return guest, err
}

func (r room) join(t *testing.T) *transport.Link {
	guest := must(r.dial(t))
	must(0, r.host.AwaitGuest())
	return guest
}

// wantEnding reads a link to its end, for which the relay must give this reason.
func wantEnding(t *testing.T, link *transport.Link, want string) {
	t.Helper()
	var err error
	for err == nil {
		_, err = link.ReadFrame()
	}
	said, _ := errors.AsType[wire.PeerError](err)
	if !strings.HasPrefix(string(said), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestARoomServesOneGuestAndStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	s := serveUnder(t, "/tools/setmeet", api.Config{Token: "t"})
	s.call("GET /v1/rooms", "", handshake...).want(t, 401, "")
	r := s.invite(t, "t")
	id := path.Base(r.path)

	// None of these takes the guest's place.
	s.call("GET "+r.path, "").want(t, 200, `^{"key_rules":"text/1","key_columns":\["mail"\],"shares_keys":false,.*"expires":"2`)
	s.call("GET "+r.path+"/intersect", "").want(t, 426, "")
	s.call("GET "+r.path, "", "Origin: https://other.example").want(t, 403, "")
	s.call("GET "+r.path[:len(r.path)-1], "").want(t, 404, "the link is damaged")
	s.call("DELETE "+r.path, "", "Authorization: Bearer t").want(t, 405, "")
	s.call("GET /v2/room/"+id, "").want(t, 404, "")
	request := must(http.NewRequest(http.MethodGet, r.url.String(), nil))
	request.Header.Set("Accept", "text/html,*/*")
	response, err := transport.HTTPClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if to := must(response.Location()).String(); to != s.url+"/#room="+id {
		t.Errorf("a browser is sent to %s", to)
	}

	guest := r.join(t)
	s.call("GET "+r.path+"/intersect", "", handshake...).want(t, 409, "already has its guest")
	metrics := s.call("GET /metrics", "", "Authorization: Bearer t").want(t, 200, "setmeet_rooms_active 1").body

	// What a side sends just before it leaves still arrives.
	must(0, transport.SendNote(guest, "last words"))
	must(guest.Write(wire.ErrorFrame(errors.New("my secret file is bad"))))
	guest.Close(nil)
	var note string
	if err := transport.ReceiveNote(r.host, &note); note != "last words" {
		t.Errorf("got %q, %v", note, err)
	}
	wantEnding(t, r.host.Link, "my secret file is bad")

	must(0, s.handler.Close())
	told := s.log.String() + metrics
	if strings.Contains(told, id[8:20]) || strings.Contains(told, "secret") || !strings.Contains(told, "/v1/rooms/ID/intersect") {
		t.Errorf("the log is:\n%s", &s.log)
	}
}

func TestOnlyOneOfManyGuestsGetsIn(t *testing.T) {
	t.Parallel()
	r := serve(t, api.Config{}).invite(t, "")
	const guests = 8
	greeted := make(chan bool)
	for range guests {
		go func() {
			guest, err := r.dial(t)
			greeted <- err == nil && transport.ReceiveNote(guest, new(string)) == nil
		}()
	}
	must(0, r.host.AwaitGuest())
	must(0, transport.SendNote(r.host, "hello"))
	seated := 0
	for range guests {
		if <-greeted {
			seated++
		}
	}
	if seated != 1 {
		t.Errorf("%d guests were greeted", seated)
	}
}

func TestAWatcherHearsWhyARoomWaitsNoLonger(t *testing.T) {
	t.Parallel()
	// A host must send its terms within this limit, so it leaves room for a busy machine.
	const silence = 3 * time.Second
	s := serve(t, api.Config{Timeout: silence})
	const held = 8
	watch := func(r room) <-chan int {
		answers := make(chan int)
		for range held + 1 {
			go func() { answers <- s.call("GET "+r.path+"?wait=true", "").status }()
		}
		if got := <-answers; got != 200 {
			t.Errorf("the watcher past the limit got %d", got)
		}
		return answers
	}
	left := s.invite(t, "")
	taken := s.invite(t, "")
	watchers := map[int]<-chan int{404: watch(left), 409: watch(taken)}
	// The wait is longer than the limit on a request's silence.
	time.Sleep(silence + 100*time.Millisecond)
	left.host.Close(nil)
	taken.join(t)
	for status, answers := range watchers {
		for range held {
			if got := <-answers; got != status {
				t.Errorf("a watcher got %d, want %d", got, status)
			}
		}
	}
}

func TestVisitorsCannotTakeEveryRoom(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{Token: "t", Public: true, MaxRooms: 2})
	s.invite(t, "")
	s.call("GET /v1/rooms", "", handshake...).want(t, 429, "half of --max-rooms")
	s.invite(t, "t")
	s.call("GET /v1/rooms", "", "Authorization: Bearer t").want(t, 503, "--max-rooms")
	s.call("GET /v1/sets/sample-1k/intersect", "").want(t, 426, "")
}

func TestRoomsEnd(t *testing.T) {
	t.Parallel()
	t.Run("with no guest", func(t *testing.T) {
		t.Parallel()
		s := serve(t, api.Config{RoomExpiry: 2 * time.Second})
		r := s.invite(t, "")
		wantEnding(t, r.host.Link, "room-expired: no guest came within 2s")
		s.call("GET "+r.path, "").want(t, 404, "no such room")
	})
	t.Run("past the bytes", func(t *testing.T) {
		t.Parallel()
		r := serve(t, api.Config{MaxRoomBytes: 1000}).invite(t, "")
		guest := r.join(t)
		must(0, transport.SendNote(guest, strings.Repeat("a", 600)))
		must(0, transport.ReceiveNote(r.host, new(string)))
		must(0, transport.SendNote(r.host, strings.Repeat("a", 600)))
		wantEnding(t, guest, "room-limit: the room is past the server's limit of 1000 B")
		wantEnding(t, r.host.Link, "room-limit")
	})
	t.Run("past the time", func(t *testing.T) {
		t.Parallel()
		r := serve(t, api.Config{MaxTime: 100 * time.Millisecond}).invite(t, "")
		wantEnding(t, r.join(t), "room-limit: the room is past the server's limit of 100ms")
	})
	t.Run("when the host leaves", func(t *testing.T) {
		t.Parallel()
		r := serve(t, api.Config{Timeout: -1}).invite(t, "")
		guest := r.join(t)
		r.host.Close(nil)
		wantEnding(t, guest, "peer-left")
	})
	t.Run("at a shutdown", func(t *testing.T) {
		t.Parallel()
		s := serve(t, api.Config{Grace: time.Hour})
		waiting := s.invite(t, "")
		inUse := s.invite(t, "")
		guest := inUse.join(t)
		closed := make(chan error)
		go func() { closed <- s.handler.Close() }()
		wantEnding(t, waiting.host.Link, "room-closed: the server is shutting down")
		must(0, transport.SendNote(guest, "still here"))
		must(0, transport.ReceiveNote(inUse.host, new(string)))
		guest.Close(nil)
		must(0, <-closed)
	})
}
