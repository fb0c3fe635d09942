package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/store"
)

// The WebSockets of locks at once. The demo has its own, so that it cannot shut out the others.
const (
	lockLinksMax = 16384
	demoLinksMax = 1024
)

// A lockService is a lockserver.Hub or a lockserver.Replica.
type lockService interface {
	Join(ctx context.Context, name string, w http.ResponseWriter, request *http.Request) error
	Status(ctx context.Context, name string) (lockproto.LockStatus, error)
	List(ctx context.Context) ([]lockproto.LockStatus, error)
	InUse() []lockproto.LockStatus // on this server
	Totals() *lockserver.Totals
	Close()
}

type lockName struct {
	Name string `path:"name" example:"nightly" doc:"Up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit"`
}

type lockList struct {
	Locks []lockproto.LockStatus `json:"locks" nullable:"false" doc:"Those in use, by name"`
}

func (r router) addLocks() {
	route(r, public, huma.Operation{OperationID: "list-locks", Method: http.MethodGet, Path: "/v1/locks", Summary: "List the locks in use"}, r.listLocks)
	route(r, public, huma.Operation{
		OperationID: "get-lock", Method: http.MethodGet, Path: "/v1/locks/{name}", Summary: "Tell a lock's members and epoch", Errors: []int{http.StatusNotFound},
	}, r.getLock)
	r.plain(public, webSocket("join-lock", "/v1/locks/{name}/join", "Be a member of a lock, on a WebSocket"), r.joinLock)
}

func (s *Server) listLocks(c echo.Context, _ *struct{}) (_ *struct{ Body lockList }, err error) {
	all := []lockproto.LockStatus{}
	if s.locks != nil {
		all, err = s.locks.List(c.Request().Context())
	}
	visible := slices.DeleteFunc(all, func(l lockproto.LockStatus) bool { return roleOf(c) < reader && !lockserver.IsDemo(l.Name) })
	return &struct{ Body lockList }{lockList{visible}}, err
}

// admitToLock asks for a role, unless the lock is open to the public.
func (s *Server) admitToLock(c echo.Context, least role) error {
	name := c.Param("name")
	if s.config.Public && lockserver.IsDemo(name) {
		least = public
	}
	if err := s.guard.require(c, least); err != nil {
		return err
	}
	if err := store.CheckLockName(name); err != nil {
		return problem(http.StatusBadRequest, "%v", err)
	}
	if s.locks == nil {
		return errNoData
	}
	return nil
}

func (s *Server) getLock(c echo.Context, in *lockName) (*struct{ Body lockproto.LockStatus }, error) {
	if err := s.admitToLock(c, reader); err != nil {
		return nil, err
	}
	status, err := s.locks.Status(c.Request().Context(), in.Name)
	if unreadable, ok := errors.AsType[*store.UnreadableError](err); ok {
		err = problem(http.StatusInternalServerError, "the lock %q cannot be read: %v", in.Name, unreadable)
	} else if err == nil && status.Epoch == 0 {
		err = problem(http.StatusNotFound, "no one has joined a lock named %q", in.Name)
	}
	return &struct{ Body lockproto.LockStatus }{status}, err
}

func (s *Server) joinLock(c echo.Context) error {
	if err := s.admitToLock(c, owner); err != nil {
		return err
	}
	links := s.lockLinks
	if lockserver.IsDemo(c.Param("name")) {
		links = s.demoLinks
	}
	if !links.take() {
		return busy(c, http.StatusTooManyRequests, "locks of this kind have %d links, which is the limit", cap(links))
	}
	defer links.release()
	if err := requireHandshake(c, "setmeet lock"); err != nil {
		return err
	}
	err := s.locks.Join(s.running, c.Param("name"), c.Response(), c.Request())
	if err == nil && !c.Response().Committed { // a proxy has answered on the connection itself
		c.Response().Status, c.Response().Committed = http.StatusSwitchingProtocols, true
	}
	return err
}

// fenceOf returns a write's lock and fence. Without the header there is no lock.
func fenceOf(c echo.Context) (lock string, fence uint64, err error) {
	values := c.Request().Header.Values(lockproto.FenceHeader)
	if values == nil {
		return "", 0, nil
	}
	lock, number, _ := strings.Cut(values[0], "=")
	if fence, err = strconv.ParseUint(number, 10, 64); err != nil || len(values) > 1 || store.CheckLockName(lock) != nil {
		return "", 0, problem(http.StatusBadRequest, "%s must be one lock's name and a fence, such as jobs=16777217", lockproto.FenceHeader)
	}
	return lock, fence, nil
}
