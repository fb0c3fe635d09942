package lockserver

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/server/cluster"
)

// A Refusal is an error that a client may see, with the HTTP status that fits it.
type Refusal struct {
	Status int
	Detail string
}

func (r *Refusal) Error() string { return r.Detail }

func (r *Refusal) notice() lockproto.Notice {
	return lockproto.Notice{Error: r.Detail, Status: r.Status}
}

func refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{Status: status, Detail: fmt.Sprintf(format, args...)}
}

var (
	errClosed     = refuse(http.StatusServiceUnavailable, "the server is shutting down")
	errCutOff     = refuse(http.StatusServiceUnavailable, "this server cannot be sure that it still has charge of the lock")
	errSilent     = refuse(http.StatusServiceUnavailable, "the server in charge of the lock does not answer; another takes over once its lease has run out")
	errCannotLoad = refuse(http.StatusInternalServerError, "the lock's record cannot be read; the server's log says why")
	errCannotSave = refuse(http.StatusInsufficientStorage, "the server cannot save the lock's record; its log says why")
)

// refusalFor returns what a client is told of an error. That is the fallback, unless
// the error is a Refusal or says that the cluster is unavailable, which waiting may cure.
func refusalFor(err error, fallback *Refusal) *Refusal {
	if errors.Is(err, cluster.ErrUnavailable) {
		return refuse(http.StatusServiceUnavailable, "%v", err)
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	return fallback
}
