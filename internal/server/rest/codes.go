package rest

import (
	"maps"
	"net/http"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
)

// These codes stand for a status of HTTP. A problem document has one of them, or
// failure.NotFound, unless more can be said. docs/server.md lists them.
const (
	BadRequest         failure.Code = "bad-request"         // The request is malformed, or was cut off.
	Unauthorized       failure.Code = "unauthorized"        // A token is missing or wrong.
	Forbidden          failure.Code = "forbidden"           // The token, host or origin may not do this.
	Timeout            failure.Code = "timeout"             // An upload has stalled.
	Conflict           failure.Code = "conflict"            // The state of the set or run does not allow this.
	PreconditionFailed failure.Code = "precondition-failed" // If-Match or If-None-Match does not hold.
	TooLarge           failure.Code = "too-large"           // An upload or a set would pass a limit.
	Unsupported        failure.Code = "unsupported"         // The body is wrapped or compressed in the wrong way.
	Invalid            failure.Code = "invalid"             // A parameter or a field has no place, or a wrong value.
	NeedsWebSocket     failure.Code = "needs-websocket"     // The route takes only a WebSocket's handshake.
	Busy               failure.Code = "busy"                // A limit on work at once has been reached.
	Internal           failure.Code = "internal"            // The server has failed.
	Unavailable        failure.Code = "unavailable"         // The server cannot do this at present.
	NoRoom             failure.Code = "no-room"             // The disk or NATS is full.
)

// These codes say more than their status does.
const (
	NoRoute      failure.Code = "no-route"      // No route has this method and path.
	ReadOnly     failure.Code = "read-only"     // The set is a file or a sample, and cannot be written.
	StaleFence   failure.Code = "stale-fence"   // The set has had a higher fence from that lock.
	UnknownFence failure.Code = "unknown-fence" // The lock of that name on this server never gave the fence.
	Unreadable   failure.Code = "unreadable"    // A stored file is damaged, or of a later format.
)

var codeByStatus = map[int]failure.Code{
	http.StatusBadRequest:            BadRequest,
	http.StatusUnauthorized:          Unauthorized,
	http.StatusForbidden:             Forbidden,
	http.StatusNotFound:              failure.NotFound,
	http.StatusRequestTimeout:        Timeout,
	http.StatusConflict:              Conflict,
	http.StatusPreconditionFailed:    PreconditionFailed,
	http.StatusRequestEntityTooLarge: TooLarge,
	http.StatusUnsupportedMediaType:  Unsupported,
	http.StatusUnprocessableEntity:   Invalid,
	http.StatusUpgradeRequired:       NeedsWebSocket,
	http.StatusTooManyRequests:       Busy,
	http.StatusInternalServerError:   Internal,
	http.StatusServiceUnavailable:    Unavailable,
	http.StatusInsufficientStorage:   NoRoom,
}

// CodeOf returns the code of a problem about which only the status is known.
func CodeOf(status int) failure.Code {
	if code, ok := codeByStatus[status]; ok {
		return code
	}
	if status >= http.StatusInternalServerError {
		return Internal
	}
	return BadRequest
}

// IsAboutInput reports whether a problem's code blames what an upload holds, or the options
// for reading it, as every code does that is not listed here.
func IsAboutInput(code string) bool {
	switch failure.Code(code) {
	case "", NoRoute, ReadOnly, StaleFence, UnknownFence, Unreadable:
		return false
	}
	return !slices.Contains(slices.Collect(maps.Values(codeByStatus)), failure.Code(code))
}
