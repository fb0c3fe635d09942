package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/server/relay"
	"github.com/setmeet/setmeet/internal/transport"
)

const roomsPath = "/v1/rooms"

func (s *Server) openRelay() (err error) {
	config := &s.config
	s.rooms = newBudgetOf("rooms", "{max-rooms}", config.MaxRooms, config)
	s.relay, err = relay.New(relay.Limits{
		Expiry: config.RoomExpiry,
		Bytes:  config.MaxRoomBytes,
		Limits: transport.Limits{Silence: config.Timeout, Total: config.MaxTime},
	}, s.cluster)
	return err
}

// addRooms lets in anyone as a guest, since the room's id is its token.
func (r router) addRooms() {
	id := []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}}
	wait := &huma.Param{
		Name: "wait", In: "query", Schema: &huma.Schema{Type: "boolean"},
		Description: "Answer only when the room stops waiting, or after 20 seconds",
	}
	host := webSocket("host-room", roomsPath, "Open a room on a WebSocket, and be its host")
	host.Parameters = nil
	r.plain(public, host, r.hostRoom)

	r.plain(anyone, huma.Operation{
		OperationID: "describe-room", Path: roomsPath + "/{id}", Summary: "Describe a room that is waiting for its guest",
		Parameters: append(id, wait),
		Responses: map[string]*huma.Response{
			"200": {Description: "OK", Content: r.content("application/json", reflect.TypeFor[transport.Terms]())},
			"204": {Description: "The wait was cut short, so ask again"},
			"303": {Description: "A browser is sent to the page, with the id in the fragment"},
		},
	}, r.describeRoom)

	// Some programs add a slash to a link. That is no operation of its own, so it is not described.
	slashed := huma.Operation{Method: http.MethodGet, Path: roomsPath + "/{id}/"}
	r.restrict(anyone, &slashed)
	r.echo.GET(echoPath(slashed.Path), func(c echo.Context) error {
		return c.Redirect(http.StatusTemporaryRedirect, "../"+url.PathEscape(c.Param("id")))
	})

	guest := webSocket("join-room", roomsPath+"/{id}/intersect", "Be a room's guest, for one session on a WebSocket")
	guest.Description = "The subprotocol is " + transport.Subprotocol + "."
	guest.Parameters = id
	r.plain(anyone, guest, r.joinRoom)
}

func (s *Server) hostRoom(c echo.Context) error {
	release, err := s.rooms.take(c)
	if err != nil {
		return err
	}
	defer release()
	if err := requireHandshake(c, "setmeet invite"); err != nil {
		return err
	}
	s.acceptInRoom(c, func(host *transport.Link) relay.Outcome { return s.relay.Host(s.running, s.working, host) })
	return nil
}

// describeRoom never takes the guest's place, so a chat program may fetch a link for its preview.
func (s *Server) describeRoom(c echo.Context) error {
	header := c.Response().Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Add("Vary", "Accept")
	if strings.Contains(c.Request().Header.Get("Accept"), "text/html") {
		// No request carries a fragment, not even in its Referer. The path is relative, so
		// it also holds behind a proxy that strips a prefix.
		return c.Redirect(http.StatusSeeOther, "../../#room="+url.QueryEscape(c.Param("id")))
	}
	if c.QueryParam("wait") == "true" {
		return s.watchRoom(c)
	}
	terms, err := s.termsOfRoom(c.Request().Context(), c.Param("id"), false)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, terms)
}

// watchRoom lets a guest who has not yet taken its place hear at once that the host has left.
func (s *Server) watchRoom(c echo.Context) error {
	// The room may be on another replica, and then this one's shutdown does not close it.
	ctx, cancel := context.WithCancel(c.Request().Context())
	defer cancel()
	stop := context.AfterFunc(s.running, cancel)
	defer stop()
	terms, err := s.termsOfRoom(ctx, c.Param("id"), true)
	if errors.Is(err, context.Canceled) {
		// The caller has gone, or should ask another replica. Neither is a failure to log.
		return c.NoContent(http.StatusNoContent)
	}
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, terms)
}

func (s *Server) termsOfRoom(ctx context.Context, id string, hold bool) (transport.Terms, error) {
	terms, err := s.relay.Describe(ctx, id, hold)
	switch {
	case errors.Is(err, relay.ErrNoRoom) && !transport.RoomID.MatchString(id):
		err = problem(http.StatusNotFound, "there is no such room, because the link is damaged; copy all of it, and nothing after it")
	case errors.Is(err, relay.ErrNoRoom):
		err = problem(http.StatusNotFound, "%v; ask for a new link", err)
	case errors.Is(err, relay.ErrTaken):
		err = problem(http.StatusConflict, "%v; ask for a new link", err)
	}
	return terms, err
}

// joinRoom takes the guest's place last of all, so that a request which fails leaves it free.
func (s *Server) joinRoom(c echo.Context) error {
	_, err := s.termsOfRoom(c.Request().Context(), c.Param("id"), false)
	if err != nil {
		return err
	}
	if err := requireHandshake(c, "setmeet intersect"); err != nil {
		return err
	}
	s.acceptInRoom(c, func(guest *transport.Link) relay.Outcome { return s.relay.Guest(s.working, c.Param("id"), guest) })
	return nil
}

// acceptInRoom accepts the WebSocket, and logs how its room has ended.
func (s *Server) acceptInRoom(c echo.Context, stay func(*transport.Link) relay.Outcome) {
	// The relay ends the link itself, so that it can say why.
	link, err := transport.Accept(context.WithoutCancel(s.working), c.Response(), c.Request(), s.relay.LinkLimits())
	if err != nil {
		c.Set(causeKey, err)
		return
	}
	outcome := stay(link)
	c.Set(factsKey, []any{"bytes", outcome.Bytes, "ending", outcome.Ending})
}

// roomSecret also matches an id that is cut short, or is in a path that no route has.
var roomSecret = regexp.MustCompile(`(?i)(/rooms/+)[^/]+|[A-Z2-7]{34}`)

// withoutRoomID returns a request's path as it may be logged.
func withoutRoomID(c echo.Context) string {
	path := c.Request().URL.Path
	if c.Param("name") != "" {
		return path // A set or a lock may have any name.
	}
	return roomSecret.ReplaceAllString(path, "${1}ID")
}
