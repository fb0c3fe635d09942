package api

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/server/store"
)

// A differenceRequest brings keys that the client has already made, as a session gives them. So
// it can name any key, which text cannot, and its additions may be of any size.
type differenceRequest struct {
	rest.WriteTarget
	KeyRules    string `query:"key-rules" required:"true" doc:"The rules that the keys were made under, which must be the set's"`
	RemoveBytes int64  `query:"remove-bytes" minimum:"0" maximum:"67108864" doc:"How much of the body, from its start, is keys to remove"`
	Replace     bool   `query:"replace" doc:"First remove all of the set's keys"`
}

var errNotKeys = problem(http.StatusBadRequest, "the body is not a list of keys, each after its length as LEB128")

func (s *Server) applyDifference(c echo.Context, in *differenceRequest) (*described, error) {
	ctx := c.Request().Context()
	found, err := s.open(c)
	if err != nil {
		return nil, err
	}
	found.release()
	if found.KeyRules != in.KeyRules {
		return nil, errRulesChanged
	}
	content, err := s.openBody(c.Request(), s.config.MaxUpload, "{max-upload}")
	if err != nil {
		return nil, err
	}
	defer content.Close()
	removals, release, err := s.holdInMemory(ctx, in.Name, io.LimitReader(content, in.RemoveBytes))
	if err != nil {
		return nil, err
	}
	defer release()
	if int64(len(removals)) < in.RemoveBytes {
		return nil, problem(http.StatusBadRequest, "the body is shorter than remove-bytes")
	}
	var remove [][]byte
	err = feedOfKeys(bytes.NewReader(removals))(func(key []byte) error {
		remove = append(remove, bytes.Clone(key))
		return nil
	})
	if err != nil {
		return nil, err
	}

	var info store.Info
	if in.Replace {
		info, err = s.catalog.store.Put(ctx, found.Info, feedOfKeys(content), s.whileSetUpAs(c, found.Info))
	} else {
		info, err = s.catalog.store.Patch(ctx, in.Name, feedOfKeys(content), remove, s.whileKeyedAs(c, found.Info))
	}
	return answer(http.StatusOK, describe(&set{Info: info})), err
}

// whileSetUpAs is whileKeyedAs for a write that carries the set's settings over. It must not
// bring back a set that has been deleted, or open one that has been made private.
func (s *Server) whileSetUpAs(c echo.Context, found store.Info) store.Condition {
	return func(current *store.Version) error {
		if current == nil {
			return store.ErrNotFound
		}
		if err := s.whileKeyedAs(c, found)(current); err != nil {
			return err
		}
		if current.Public != found.Public || current.ShareKeys != found.ShareKeys {
			return problem(http.StatusConflict, "the set has been replaced by one with other access; try again")
		}
		return nil
	}
}

// feedOfKeys reads keys that each come after their length.
func feedOfKeys(content io.Reader) store.Feed {
	return func(add func([]byte) error) error {
		in := bufio.NewReader(content)
		var key bytes.Buffer // It grows with the bytes that come, and not with the length that is claimed.
		for {
			start, err := in.Peek(binary.MaxVarintLen64)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if len(start) == 0 {
				return nil
			}
			size, n := binary.Uvarint(start)
			if n <= 0 || size > records.MaxSize {
				return errNotKeys
			}
			_, _ = in.Discard(n) // Those bytes are in the buffer.
			key.Reset()
			if _, err := key.ReadFrom(io.LimitReader(in, int64(size))); err != nil {
				return err
			}
			if key.Len() < int(size) {
				return errNotKeys
			}
			if err := add(key.Bytes()); err != nil {
				return err
			}
		}
	}
}
