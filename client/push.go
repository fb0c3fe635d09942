package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/intersect"
)

// pushAttemptsMax is how often a push begins before it gives way to other writers.
const pushAttemptsMax = 5

// Push makes a set equal to a file, all at once, and sends only the difference. The set must
// exist, and keeps its key rules and its access. If another write comes between, Push begins
// again a few times, and then fails with status 412.
func (c *Client) Push(ctx context.Context, name string, file File) (Outcome, error) {
	outcome, err := c.withFile(ctx, name, file, c.push)
	return outcome, exported(err)
}

// Remove takes a file's keys out of a set, all at once. It sends only those that the set has.
func (c *Client) Remove(ctx context.Context, name string, file File) (Outcome, error) {
	outcome, err := c.withFile(ctx, name, file, c.remove)
	return outcome, exported(err)
}

// An edit changes a set according to a file that has been read under the set's rules.
type edit func(ctx context.Context, set Set, file File, mine *input.Records) (Outcome, error)

func (c *Client) withFile(ctx context.Context, name string, file File, apply edit) (Outcome, error) {
	source, err := file.find()
	if err != nil {
		return Outcome{}, err
	}
	defer source.Close()
	set, err := c.Describe(ctx, name)
	if err != nil {
		return Outcome{}, err
	}
	format, err := source.Format(records.Options(file.Format), false)
	if err != nil {
		return Outcome{}, err
	}
	if format, err = format.WithRulesOf(set.KeyRules, set.KeyColumns); err != nil {
		return Outcome{}, err
	}
	format.KeysOnly = true
	mine, err := source.LoadIndexed(ctx, format)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := apply(ctx, set, file, mine)
	outcome.Count = outcome.Set.Count
	outcome.Keyless = mine.Keyless
	return outcome, err
}

func (c *Client) push(ctx context.Context, set Set, file File, mine *input.Records) (Outcome, error) {
	for attempt := 1; ; attempt++ {
		outcome, err := c.pushOnce(ctx, set, file, mine)
		refusal, refused := errors.AsType[*Error](err)
		overtaken := refused && refusal.Status == http.StatusPreconditionFailed && file.IfMatch == ""
		if !overtaken {
			return outcome, err
		}
		if attempt == pushAttemptsMax {
			return outcome, fmt.Errorf("other writes came between %d times, so nothing was pushed: %w", attempt, err)
		}
		latest, err := c.Describe(ctx, set.Name)
		if err != nil {
			return outcome, err
		}
		if !slices.Equal(latest.KeyColumns, set.KeyColumns) {
			return outcome, failure.New(failure.KeyRules, "the set has been replaced by one with other key columns")
		}
		set = latest
	}
}

// errTooDifferent ends a session once it is cheaper to send the whole file.
var errTooDifferent = errors.New("the client will replace the set whole")

// pushOnce writes only if the set is still the version that was described. No two versions have
// the same ETag, so that is then also the version that the session saw.
func (c *Client) pushOnce(ctx context.Context, set Set, file File, mine *input.Records) (Outcome, error) {
	if mine.Set.Len() == 0 && set.Count > 0 && !file.AllowEmpty {
		return Outcome{}, failure.New(failure.EmptyUpload, "the file has no keys, as when an export has failed, and would empty the set").
			Advise("pass {allow-empty} if that is meant")
	}
	d := difference{condition: file.Condition}
	if file.IfMatch == "" || file.IfMatch == "*" {
		d.condition.IfMatch = set.ETag
	} else if file.IfMatch != set.ETag {
		return Outcome{}, &Error{Status: http.StatusPreconditionFailed, Code: string(rest.PreconditionFailed), Detail: "the set is not the version that IfMatch names"}
	}

	result, err := c.findRemovals(ctx, set, mine, &d)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Added: result.Mine - result.Common, Removed: result.Theirs - result.Common}
	if outcome.Added > 0 || d.replace {
		spool, err := spoolKeys(mine, func(index int) bool { return d.replace || !result.SharedAt(index) })
		if err != nil {
			return Outcome{}, err
		}
		defer spool.Close()
		d.add = io.NewSectionReader(spool, 0, math.MaxInt64)
	}
	outcome.Set, err = c.sendDifference(ctx, set, d)
	return outcome, err
}

// findRemovals runs a session that fills in what a difference removes. Those keys cross the link
// twice, so once they are more than the file's own it has the difference replace the set.
func (c *Client) findRemovals(ctx context.Context, set Set, mine *input.Records, d *difference) (*intersect.Result, error) {
	const fewKeys, fewBytes = 1000, 64 << 10
	d.replace = set.Count-mine.Set.Len() > max(mine.Set.Len(), fewKeys)
	if !d.replace {
		worthMax := min(max(mine.DistinctBytes(), fewBytes), rest.ChangeMax)
		result, err := c.compare(ctx, set.Name, mine, func(key []byte) error {
			d.remove = appendKey(d.remove, key)
			d.replace = int64(len(d.remove)) > worthMax
			if d.replace {
				return errTooDifferent
			}
			return nil
		})
		if !d.replace {
			return result, err
		}
	}
	d.remove = nil
	return c.compare(ctx, set.Name, mine, nil) // This only counts what changes.
}

// spoolKeys gathers the wanted keys before they are sent. To look for a few in a large file may
// take so long that the server would give up on the request.
func spoolKeys(mine *input.Records, wanted func(index int) bool) (*input.Spool, error) {
	spool, err := input.NewSpool()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(spool, 64<<10)
	err = mine.EachKey(wanted, func(key []byte) error {
		_, err := out.Write(appendKey(out.AvailableBuffer(), key))
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return spool, nil
}

func (c *Client) remove(ctx context.Context, set Set, file File, mine *input.Records) (Outcome, error) {
	result, err := c.compare(ctx, set.Name, mine, nil)
	if err != nil {
		return Outcome{}, err
	}
	d := difference{condition: file.Condition}
	err = mine.EachKey(result.SharedAt, func(key []byte) error {
		d.remove = appendKey(d.remove, key)
		if len(d.remove) > rest.ChangeMax {
			return failure.New(rest.TooLarge, "the keys to remove take more than the limit of %d MiB", rest.ChangeMax>>20).
				Advise("remove them in parts, or push the keys that are to stay")
		}
		return nil
	})
	if err != nil {
		return Outcome{}, err
	}
	written, err := c.sendDifference(ctx, set, d)
	return Outcome{Set: written, Removed: result.Common}, err
}

// A difference is a change to a set, in keys that have been made under its rules.
type difference struct {
	// remove has the keys to remove, as appendKey writes them. With replace, all are removed.
	remove  []byte
	replace bool
	// add has the keys to add in the same form, and is nil if there are none.
	add       io.Reader
	condition Condition
}

func appendKey(dst, key []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(key))), key...)
}

func (c *Client) sendDifference(ctx context.Context, set Set, d difference) (Set, error) {
	to, err := c.setURL(set.Name)
	if err != nil {
		return Set{}, err
	}
	to = to.JoinPath("difference")
	to.RawQuery = url.Values{
		"key-rules":    {set.KeyRules},
		"remove-bytes": {strconv.Itoa(len(d.remove))},
		"replace":      {strconv.FormatBool(d.replace)},
	}.Encode()
	header := d.condition.header()
	header.Set("Content-Type", "application/octet-stream")
	var body io.Reader = bytes.NewReader(d.remove)
	if d.add != nil {
		body = io.MultiReader(body, d.add)
	}
	return c.stream(ctx, http.MethodPost, to, header, body)
}
