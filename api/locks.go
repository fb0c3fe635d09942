package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/store"
)

// These limit how many WebSockets all locks may have at once. The demo locks have their
// own limit, so that they cannot shut out the others.
const (
	lockLinksMax = 16384
	demoLinksMax = 1024
)

// A lockService is a lockserver.Hub or a lockserver.Replica.
type lockService interface {
	Join(ctx context.Context, name string, w http.ResponseWriter, request *http.Request) error
	Status(ctx context.Context, name string) (lockproto.LockStatus, error)
	List(ctx context.Context) ([]lockproto.LockStatus, error)
	MayHaveGiven(ctx context.Context, name string, fence lock.Fence) (bool, error)
	Revoke(ctx context.Context, name string) error
	// InUse is List, but only for the locks that this server is in charge of.
	InUse() []lockproto.LockStatus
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
	route(r, public, huma.Operation{
		OperationID: "list-locks",
		Method:      http.MethodGet,
		Path:        "/v1/locks",
		Summary:     "List the locks in use",
		Middlewares: r.holdSlot(visitorsOnly),
	}, r.listLocks)
	route(r, public, huma.Operation{
		OperationID: "get-lock",
		Method:      http.MethodGet,
		Path:        "/v1/locks/{name}",
		Summary:     "Tell a lock's members and epoch",
		Middlewares: r.holdSlot(visitorsOnly),
		Errors:      []int{http.StatusNotFound},
	}, r.getLock)
	route(r, owner, huma.Operation{
		OperationID: "revoke-lock",
		Method:      http.MethodDelete,
		Path:        "/v1/locks/{name}",
		Summary:     "End every membership of a lock now",
		Description: "Frees a lock that waits for a dead member's lease. A holder that is alive but cut off is not told, " +
			"and may go on beside the next holder until its lease runs out. Fences go on rising.",
		Errors: []int{http.StatusNotFound, http.StatusConflict},
	}, r.revokeLock)
	r.plain(public, webSocket("join-lock", "/v1/locks/{name}/join", "Be a member of a lock, on a WebSocket"), r.joinLock)
}

// listLocks shows a caller without a token only the demo locks.
func (s *Server) listLocks(c echo.Context, _ *struct{}) (*struct{ Body lockList }, error) {
	locks := []lockproto.LockStatus{}
	if s.locks != nil {
		var err error
		locks, err = s.locks.List(c.Request().Context())
		if err != nil {
			return nil, err
		}
	}
	if roleOf(c) < reader {
		locks = slices.DeleteFunc(locks, func(l lockproto.LockStatus) bool { return !lockserver.IsDemo(l.Name) })
	}
	return &struct{ Body lockList }{lockList{Locks: locks}}, nil
}

// admitToLock checks the lock's name, and that the caller has at least the given role.
// On a public server, a demo lock needs none.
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
	if err != nil {
		return nil, explainLockFailure(in.Name, err)
	}
	if status.Epoch == 0 {
		return nil, problem(http.StatusNotFound, "no one has joined a lock named %q", in.Name)
	}
	return &struct{ Body lockproto.LockStatus }{status}, nil
}

// explainLockFailure keeps a lock's damaged record from being blamed on a set or a run.
func explainLockFailure(name string, err error) error {
	if unreadable, ok := errors.AsType[*store.UnreadableError](err); ok {
		return problem(http.StatusInternalServerError, "the lock %q cannot be read: %v", name, unreadable)
	}
	return err
}

// revokeLock refuses a name that no one has joined, so that a mistyped one does not pass for success.
func (s *Server) revokeLock(c echo.Context, in *lockName) (*struct{}, error) {
	if _, err := s.getLock(c, in); err != nil {
		return nil, err
	}
	return nil, s.locks.Revoke(c.Request().Context(), in.Name)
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
	if err == nil && !c.Response().Committed {
		// The link was forwarded to another replica, by a proxy that answered on the connection itself.
		c.Response().Status = http.StatusSwitchingProtocols
		c.Response().Committed = true
	}
	return err
}
