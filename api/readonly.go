package api

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/demosets"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/intersect"
)

// sampleSet returns a generated set. It is prepared only when it is first used.
func sampleSet(name string, count int) *set {
	prepare := sync.OnceValues(func() (*intersect.Set, error) { return intersect.NewSet(demosets.Keys(count)) })
	return &set{
		Info: store.Info{
			Name:      name,
			Tag:       name,
			Count:     count,
			KeyRules:  keys.Rules{Trim: true}.Descriptor(),
			Public:    true,
			ShareKeys: true,
			Modified:  nowToTheSecond(),
			KeyBytes:  int64(count) * (demosets.KeySize + 1),
		},
		readOnly: true,
		sample:   true,
		keys: func(yield func([]byte, error) bool) {
			for key := range demosets.Keys(count) {
				if !yield(key, nil) {
					return
				}
			}
		},
		use: func(w work) error {
			prepared, _ := prepare() // It fails only for a size far above a sample's.
			return w(prepared, alwaysIntact)
		},
		check:   alwaysIntact,
		release: func() {},
	}
}

// alwaysIntact is the check of a set that is on the heap, where nothing can damage it.
func alwaysIntact() error { return nil }

func nowToTheSecond() time.Time { return time.Now().UTC().Truncate(time.Second) }

// addFile reads one of the configuration's Files, and serves it as a read-only set.
func (c *catalog) addFile(ctx context.Context, config *Config, name string) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	if existing, err := c.get(name); err == nil {
		existing.release()
		return failure.New(failure.BadOption, "there is already a set named %q", name).
			Advise("choose another name, or another directory with {data}")
	}
	source, err := input.Find(config.Files[name])
	if err != nil {
		return err
	}
	c.sources = append(c.sources, source)
	format, err := formatFor(source, records.Options(config.Format))
	if err != nil {
		return err
	}
	loaded, err := source.Load(ctx, format, true)
	if err != nil {
		return err
	}
	c.readOnly[name] = &set{
		Info: store.Info{
			Name:       name,
			Tag:        fmt.Sprintf("%x", ids.Of(loaded.Set.Bytes())),
			Count:      loaded.Set.Len(),
			KeyRules:   format.Descriptor(),
			KeyColumns: keyColumnsOf(loaded.Header),
			Public:     true,
			Modified:   nowToTheSecond(),
			KeyBytes:   loaded.DistinctBytes(),
		},
		readOnly: true,
		keys:     loaded.Keys(),
		repeats:  loaded.Count > int64(loaded.Set.Len()),
		use:      func(w work) error { return w(loaded.Set, alwaysIntact) },
		check:    alwaysIntact,
		release:  func() {},
	}
	return nil
}

// formatFor returns the format of one source. All Files share one set of options, so it leaves
// out those that are for the other kind of source.
func formatFor(source *input.Source, o records.Options) (records.Format, error) {
	switch {
	case !source.IsDir():
		o.By = ""
		o.Exclude = ""
		o.Cache = false
	case o.By == "" || o.By == "content":
		o = records.Options{Follow: o.Follow, Exclude: o.Exclude, Cache: o.Cache}
	default:
		o = records.Options{Follow: o.Follow, Exclude: o.Exclude, Cache: o.Cache, By: o.By, Raw: o.Raw, IgnoreCase: o.IgnoreCase, Trim: o.Trim}
	}
	format, err := source.Format(o, false)
	if err != nil {
		return format, err
	}
	return format.WithOwnRules()
}
