package api

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/store"
)

// formatOf reads an upload's options from its query. An upload has no file name, so
// its Content-Type says what a name would.
func formatOf(c echo.Context) (records.Format, error) {
	var options records.Options
	for _, option := range records.AllOptions {
		for _, value := range c.QueryParams()[option.Name] {
			if value == "" {
				continue // A form sends its empty fields too.
			}
			if err := option.Set(&options, value); err != nil {
				return records.Format{}, problem(http.StatusUnprocessableEntity, "query.%s: %v", option.Name, err)
			}
		}
	}
	if err := input.CheckEncoding(options.Encoding); err != nil {
		return records.Format{}, err
	}
	mediaType, _ := contentType(c)
	return options.Format(records.Input{Name: records.NameFor(mediaType)})
}

func contentType(c echo.Context) (mediaType string, parameters map[string]string) {
	// One that cannot be parsed says nothing.
	mediaType, parameters, _ = mime.ParseMediaType(c.Request().Header.Get("Content-Type"))
	return mediaType, parameters
}

// An upload is a body of lines or a table, whose header has been read.
type upload struct {
	io.Closer
	reader records.Reader

	// These count what feed has read.
	keys, keyless int64
}

// openUpload is given the set that the upload adds to or replaces, which is zero for a new one.
func (s *Server) openUpload(c echo.Context, format records.Format, target store.Info) (*upload, error) {
	body, err := s.openBody(c.Request(), s.config.MaxUpload, "{max-upload}")
	if err != nil {
		return nil, err
	}
	content, err := checkWrapping(c, body, format, target)
	if err != nil {
		return nil, errors.Join(err, body.Close())
	}
	format.TheirKeyColumns = target.KeyColumns
	reader, closer, err := s.openRecords(c.Request().Context(), content, body, format)
	if err != nil {
		return nil, errors.Join(err, closer.Close())
	}
	return &upload{Closer: closer, reader: reader}, nil
}

// feed is the upload's store.Feed.
func (u *upload) feed(add func(key []byte) error) error {
	return records.Scan(u.reader, func(*records.Batch) {}, func(b *records.Batch) error {
		u.keys += int64(len(b.Keys))
		u.keyless += int64(b.Keyless())
		for _, key := range b.Keys {
			if err := add(key); err != nil {
				return err
			}
		}
		return nil
	})
}

// keyColumnsSizeMax bounds the names that a set remembers, since a header must carry them.
const keyColumnsSizeMax = 1000

// keyColumnsOf returns the names for a set to remember.
func keyColumnsOf(header records.Header) []string {
	size := 0
	for _, name := range header.KeyColumns {
		size += len(name) + 1
	}
	if size > keyColumnsSizeMax || size == len(header.KeyColumns) {
		return nil
	}
	return header.KeyColumns
}

// checkWrapping refuses the slips of curl that would fill a set with nonsense.
func checkWrapping(c echo.Context, body io.Reader, format records.Format, target store.Info) (io.Reader, error) {
	content := bufio.NewReader(body)
	start, err := content.Peek(128)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	mediaType, parameters := contentType(c)
	if boundary := parameters["boundary"]; boundary != "" && bytes.HasPrefix(start, []byte("--"+boundary)) {
		return nil, problem(http.StatusUnsupportedMediaType, "the upload is a form; send the file itself, as curl -T does")
	}
	for encoding, magic := range map[string]string{"gzip": "\x1f\x8b\x08", "zstd": "\x28\xb5\x2f\xfd"} {
		if !format.Raw && bytes.HasPrefix(start, []byte(magic)) {
			return nil, problem(http.StatusUnsupportedMediaType, "the upload is compressed; unpack it, or send Content-Encoding: %s", encoding)
		}
	}
	// With another Content-Type, only curl's name hints at -d, so a set must be at stake.
	replacesMany := c.Request().Method == http.MethodPut && target.Count > 1
	mayHaveLostEnds := mediaType == "application/x-www-form-urlencoded" || replacesMany && strings.HasPrefix(c.Request().UserAgent(), "curl/")
	if mayHaveLostEnds && len(start) > 0 {
		return &formBody{content: content}, nil
	}
	return content, nil
}

// A formBody may have come from curl -d, which drops a file's line ends.
// It fails in place of ending if it has had none.
type formBody struct {
	content    io.Reader
	hasLineEnd bool
}

func (f *formBody) Read(p []byte) (int, error) {
	n, err := f.content.Read(p)
	f.hasLineEnd = f.hasLineEnd || bytes.ContainsAny(p[:n], "\n\r\x00")
	if errors.Is(err, io.EOF) && !f.hasLineEnd {
		return n, failure.New(failure.LineEnds, "the upload has no line end, and curl -d drops them all").
			Advise("send a file with curl -T or --data-binary, and end a single key with a line feed").AtLine(1)
	}
	return n, err
}
