package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/wire"
)

// These are the codes of endings. An ending comes from whatever carries a session, such as a
// room's relay. It travels as an error frame whose text begins with the code.
const (
	PeerLeft    failure.Code = "peer-left"    // The other side has gone, or has fallen silent.
	RoomExpired failure.Code = "room-expired" // No guest came in time.
	RoomLimit   failure.Code = "room-limit"   // The room is past its limit on bytes or on time.
	RoomClosed  failure.Code = "room-closed"  // The relay is shutting down, or refuses the room.
)

// IsEnding reports whether a code is one of those above.
func IsEnding(code failure.Code) bool {
	return slices.Contains([]failure.Code{PeerLeft, RoomExpired, RoomLimit, RoomClosed}, code)
}

// Ending returns the reason to put in an error frame.
func Ending(code failure.Code, format string, args ...any) error {
	return fmt.Errorf("%s: %s", code, fmt.Sprintf(format, args...))
}

// ErrKeysWithheld matches a session's refusal to give out elements, and says what to do about
// it where THEIRS is a stored set.
var ErrKeysWithheld = failure.New(failure.NoElements, "the set does not share its keys").
	Advise("use the full token, or have its owner put it with {share-keys}")

// ExplainEnding turns an ending that was received into a failure with its code, since it is
// not something that the peer says. It returns any other error as it is.
func ExplainEnding(err error) error {
	said, _ := errors.AsType[wire.PeerError](err)
	code, reason, _ := strings.Cut(string(said), ": ")
	if !IsEnding(failure.Code(code)) {
		return err
	}
	return failure.New(failure.Code(code), "%s", reason)
}
