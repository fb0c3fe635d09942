package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/transport"
)

// A Set describes one version of a set on the server.
type Set struct {
	Name     string `json:"name"`
	Count    int    `json:"count"` // of distinct keys
	KeyRules string `json:"key_rules"`
	// KeyColumns are the names of the key's columns in order, if the set came from a table.
	KeyColumns []string `json:"key_columns,omitempty"`
	Public     bool     `json:"public"`
	// ShareKeys says that whoever may intersect with the set may also get its keys.
	ShareKeys bool      `json:"share_keys,omitempty"`
	ReadOnly  bool      `json:"read_only"`
	ETag      string    `json:"etag"`
	Modified  time.Time `json:"modified"`

	// Error says, in a list, why the set cannot be read.
	Error string `json:"error,omitempty"`
	// Keyless is, after an upload, how many of its rows had an empty key.
	Keyless int64 `json:"keyless_rows,omitempty"`
	// Warnings say, after an upload, what the server did that was not asked for, such as
	// keeping the set's key rules.
	Warnings []string `json:"warnings,omitempty"`
}

// Format says how records become keys. Each field is the command's flag of that name, and
// docs/inputs.md has their rules. The zero value reads lines of UTF-8.
type Format struct {
	// IgnoreCase ignores the difference between upper and lower case. NoIgnoreCase keeps it,
	// even when replacing a set that did not.
	IgnoreCase, NoIgnoreCase bool
	// Trim ignores white space around a key, which is the default for a new set. NoTrim keeps it.
	Trim, NoTrim bool
	// Raw compares exact bytes.
	Raw bool

	// Zero says that records end in NUL.
	Zero bool
	// Encoding names that of a text that has no byte-order mark, such as "windows-1252".
	Encoding string
	// Lines matches whole lines, although the file is named as a table.
	Lines bool

	// Key reads the input as a table. It has the key's columns, by name or number, between commas.
	Key string
	// Header and NoHeader say whether the table's first row is a header.
	Header, NoHeader bool
	// Skip is how many lines to leave out above the table.
	Skip int
	// Delimiter separates the cells, where the file does not show it.
	Delimiter string
	// Quote is "double" or "none", where the table can be read both ways.
	Quote string
	// Ragged lets a row have more cells than the header.
	Ragged bool
	// Sheet is a workbook's sheet, by name or number, where several hold data.
	Sheet string

	// By is what identifies a directory's files: "content", "path" or "both".
	By string
	// Follow follows the links in a directory.
	Follow bool
	// Exclude leaves out the files and folders that match its globs, which are between line feeds.
	Exclude string
	// Cache keeps the hashes of a directory's files between runs.
	Cache bool
}

func (f Format) query() url.Values {
	query := url.Values{}
	records.Each(records.Options(f), query.Set)
	return query
}

// A Condition makes a write fail with status 412 unless the set is as expected.
// The zero value always holds.
type Condition struct {
	IfMatch     string // an ETag, or "*" for any version
	IfNoneMatch string // "*" for a set that must be new

	// With a Lock's name, the write fails with status 409 if the set has had a higher
	// Fence from that lock, or if that lock on the set's server never gave the Fence.
	Lock  string
	Fence uint64
}

func (c Condition) header() http.Header {
	header := http.Header{}
	if c.IfMatch != "" {
		header.Set("If-Match", c.IfMatch)
	}
	if c.IfNoneMatch != "" {
		header.Set("If-None-Match", c.IfNoneMatch)
	}
	if c.Lock != "" || c.Fence != 0 { // the server refuses a fence without a name
		header.Set(lockproto.FenceHeader, fmt.Sprint(c.Lock, "=", c.Fence))
	}
	return header
}

// An Upload is lines or a table for a set.
type Upload struct {
	// Lines must not pause for longer than the server's --timeout. If it fails,
	// the set stays as it was. Only a Read that blocks can outlast the call.
	// If it has a Name method, as a file has, a name such as ids.csv, ids.jsonl,
	// ids.parquet or ids.xlsx says what kind of table it is, and it then needs a Key.
	Lines io.Reader
	Format
	Condition
	// Public lets anyone intersect with the set, on a server run with --public.
	// Only Put takes it.
	Public bool
	// ShareKeys lets whoever may intersect with the set also get its keys, as Pull does.
	// Only Put takes it.
	ShareKeys bool
	// AllowEmpty lets an upload that has no keys replace a set that has some.
	// Only Put takes it.
	AllowEmpty bool
}

func (u Upload) contentType() string {
	file, named := u.Lines.(interface{ Name() string })
	if !named || u.Format.Lines {
		return "text/plain"
	}
	return records.MediaType(file.Name())
}

// Describe returns a set's current version.
func (c *Client) Describe(ctx context.Context, name string) (set Set, err error) {
	to, err := c.setURL(name)
	if err == nil {
		err = c.call(ctx, http.MethodGet, to, http.Header{}, nil, &set)
	}
	return set, err
}

// Put creates or replaces a set. When it returns, the set is on the server's disk.
// A set that is replaced keeps its folding and trimming, unless the Format says otherwise.
func (c *Client) Put(ctx context.Context, name string, upload Upload) (Set, error) {
	to, err := c.setURL(name)
	if err != nil {
		return Set{}, err
	}
	return c.send(ctx, http.MethodPut, to, upload)
}

// Add adds lines to a set, under the set's key rules. A rule in the upload's
// Format that the set lacks is an error.
func (c *Client) Add(ctx context.Context, name string, upload Upload) (Set, error) {
	to, err := c.setURL(name)
	if err != nil {
		return Set{}, err
	}
	return c.send(ctx, http.MethodPost, to.JoinPath("elements"), upload)
}

func (c *Client) send(ctx context.Context, method string, to *url.URL, upload Upload) (set Set, err error) {
	query := upload.query()
	if upload.Public {
		query.Set("public", "true")
	}
	if upload.ShareKeys {
		query.Set("share-keys", "true")
	}
	if upload.AllowEmpty {
		query.Set("allow-empty", "true")
	}
	to.RawQuery = query.Encode()
	header := upload.header()
	header.Set("Content-Type", upload.contentType())
	return c.stream(ctx, method, to, header, upload.Lines)
}

// stream sends a body, compressed. If the content fails, so does the request.
func (c *Client) stream(ctx context.Context, method string, to *url.URL, header http.Header, content io.Reader) (set Set, err error) {
	header.Set("Content-Encoding", "zstd")
	header.Set("Expect", "100-continue") // so that a refusal costs no upload

	body, feed := io.Pipe()
	done := make(chan struct{})
	go func() {
		_ = feed.CloseWithError(compress(feed, content))
		close(done)
	}()
	err = c.call(ctx, method, to, header, body, &set)
	_ = body.Close()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
	return set, err
}

func compress(to io.Writer, lines io.Reader) error {
	if lines == nil {
		return errors.New("the upload has no Lines")
	}
	encoder, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true))
	if err != nil {
		return err
	}
	// Not the encoder's ReadFrom, and no Close after a failure: either could make
	// a part look whole.
	if _, err := io.Copy(&promptEncoder{encoder: encoder}, lines); err != nil {
		return fmt.Errorf("cannot read the upload: %w", err)
	}
	return encoder.Close()
}

// A promptEncoder does not wait for a full block, which the server would take
// for a stall when the lines come slowly.
type promptEncoder struct {
	encoder *zstd.Encoder
	flushed time.Time
}

func (p *promptEncoder) Write(data []byte) (int, error) {
	n, err := p.encoder.Write(data)
	if err == nil && time.Since(p.flushed) > 200*time.Millisecond {
		err = p.encoder.Flush()
		p.flushed = time.Now()
	}
	return n, err
}

// A Change is keys to add and to remove, as text that the set's key rules apply to.
type Change struct {
	Add, Remove []string
	Condition
}

// Patch applies a change, all of it or none.
func (c *Client) Patch(ctx context.Context, name string, change Change) (set Set, err error) {
	to, err := c.setURL(name)
	if err != nil {
		return set, err
	}
	for _, key := range slices.Concat(change.Add, change.Remove) {
		if !utf8.ValidString(key) {
			return set, fmt.Errorf("the key %.100q is not UTF-8, so JSON cannot carry it", key)
		}
	}
	body, _ := json.Marshal(map[string][]string{"add": change.Add, "remove": change.Remove}) // strings cannot fail
	header := change.header()
	header.Set("Content-Type", "application/json")
	err = c.call(ctx, http.MethodPatch, to, header, bytes.NewReader(body), &set)
	return set, err
}

// Delete removes a set.
func (c *Client) Delete(ctx context.Context, name string, condition Condition) error {
	to, err := c.setURL(name)
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodDelete, to, condition.header(), nil, nil)
}

// Elements downloads a set's keys, each ended by a line feed or, with zero, by
// NUL. They are the whole set only if reading them ends without an error.
func (c *Client) Elements(ctx context.Context, name string, zero bool) (io.ReadCloser, error) {
	to, err := c.setURL(name)
	if err != nil {
		return nil, err
	}
	to = to.JoinPath("elements")
	to.RawQuery = Format{Zero: zero}.query().Encode()
	response, err := c.do(ctx, http.MethodGet, to, http.Header{}, nil)
	if err != nil {
		return nil, err
	}
	if response.Header.Get("Content-Type") != "text/plain; charset=utf-8" || response.Header.Get("ETag") == "" {
		defer response.Body.Close()
		return nil, exported(transport.ResponseError(response))
	}
	return response.Body, nil
}
