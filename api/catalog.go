package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/adrg/xdg"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/demosets"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/intersect"
)

// A set is one version of a set, wherever it comes from. It stays whole until release.
type set struct {
	store.Info
	readOnly   bool
	sample     bool             // generated, so its keys are no secret
	unreadable error            // as far as is known
	use        func(work) error // as store.Version.Use
	keys       iter.Seq2[[]byte, error]
	repeats    bool // keys yields some twice
	release    func()
}

type work = func(prepared *intersect.Set, intact func() error) error

// A catalog is all the sets: those stored, and read-only ones beside them.
type catalog struct {
	store    *store.Store // may be nil
	readOnly map[string]*set
	sources  []*input.Source
}

func openCatalog(ctx context.Context, config *Config, shared *cluster.Cluster) (_ *catalog, err error) {
	c := &catalog{readOnly: map[string]*set{}}
	dir := cmp.Or(config.Data, filepath.Join(xdg.DataHome, "setmeet"))
	if shared == nil {
		c.store, err = store.Open(dir, config.MaxKeys)
	} else {
		c.store, err = store.OpenShared(dir, config.MaxKeys, shared)
	}
	if err != nil {
		err = fmt.Errorf("cannot use the data directory %s: %w; choose another with --data", dir, input.Cause(err))
		if config.Data != "" || shared != nil || len(config.Files) == 0 {
			return nil, err
		}
		// Whoever asks only for files may well have several such servers.
		config.Logger.Warn("serving only the files given", "error", err)
	}
	all, _ := c.all() // only to warn of them
	for _, stored := range all {
		if stored.unreadable != nil {
			config.Logger.Error("a stored set cannot be read", "set", stored.Name, "error", stored.unreadable)
		}
	}
	for name, n := range demosets.Sizes {
		c.readOnly[name] = sampleSet(name, n)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Files)) {
		if err := c.addFile(ctx, config, name); err != nil {
			return nil, errors.Join(err, c.close())
		}
	}
	return c, nil
}

// sampleSet is prepared only when it is first used.
func sampleSet(name string, n int) *set {
	prepare := sync.OnceValues(func() (*intersect.Set, error) { return intersect.NewSet(demosets.Keys(n)) })
	return &set{
		Info:     store.Info{Name: name, Count: n, KeyRules: keys.Rules{Trim: true}.Descriptor(), Public: true, Tag: name, Modified: now(), KeyBytes: int64(n) * (demosets.KeySize + 1)},
		readOnly: true, sample: true, release: func() {},
		keys: func(yield func([]byte, error) bool) {
			demosets.Keys(n)(func(key []byte) bool { return yield(key, nil) })
		},
		use: func(w work) error {
			prepared, _ := prepare() // far below the limit
			return w(prepared, untouched)
		},
	}
}

func untouched() error { return nil }

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (c *catalog) addFile(ctx context.Context, config *Config, name string) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	if slices.Contains(c.names(), name) {
		return fmt.Errorf("there is already a set named %q; choose another name, or another directory with --data", name)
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
			Name: name, Count: loaded.Set.Len(), KeyRules: format.Descriptor(), KeyColumns: keyColumnsOf(loaded.Header), Public: true,
			Tag: fmt.Sprintf("%x", ids.Of(loaded.Set.Bytes())), Modified: now(), KeyBytes: loaded.DistinctBytes(),
		},
		readOnly: true, keys: loaded.Keys(), repeats: loaded.Count > int64(loaded.Set.Len()),
		use: func(w work) error { return w(loaded.Set, untouched) }, release: func() {},
	}
	return nil
}

// formatFor leaves out the options that are for the other kind of source.
func formatFor(source *input.Source, o records.Options) (records.Format, error) {
	switch {
	case !source.IsDir():
		o.By = ""
	case o.By == "" || o.By == "content":
		o = records.Options{Follow: o.Follow}
	default:
		o = records.Options{Follow: o.Follow, By: o.By, Raw: o.Raw, IgnoreCase: o.IgnoreCase, Trim: o.Trim}
	}
	format, err := source.Format(o, false)
	if err != nil {
		return format, err
	}
	return format.WithOwnRules()
}

func (c *catalog) names() []string {
	names := slices.Collect(maps.Keys(c.readOnly))
	if c.store != nil {
		names = append(names, c.store.Names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// all describes the sets, by name. They are already released.
func (c *catalog) all() ([]*set, error) {
	all := slices.Collect(maps.Values(c.readOnly))
	if c.store != nil {
		versions, err := c.store.All()
		if err != nil {
			return nil, err
		}
		for _, v := range versions {
			if c.readOnly[v.Name] == nil { // another replica may have stored one of that name
				all = append(all, storedSet(v))
			}
			v.Release()
		}
	}
	slices.SortFunc(all, func(a, b *set) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}

func (c *catalog) get(name string) (*set, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	if s := c.readOnly[name]; s != nil {
		return s, nil
	}
	if c.store == nil {
		return nil, store.ErrNotFound
	}
	v, err := c.store.Get(name)
	if err != nil {
		return nil, err
	}
	return storedSet(v), nil
}

func storedSet(v *store.Version) *set {
	return &set{Info: v.Info, unreadable: v.Err(), use: v.Use, keys: v.Keys(), repeats: v.Repeats(), release: v.Release}
}

var errNoData = problem(http.StatusServiceUnavailable, "this server has no data directory; start it with --data")

func (c *catalog) checkWritable(name string) error {
	switch {
	case c.readOnly[name] != nil:
		return problem(http.StatusConflict, "the set %q is read-only", name)
	case c.store == nil:
		return errNoData
	}
	return checkName(name)
}

func checkName(name string) error {
	if err := store.CheckName(name); err != nil {
		return problem(http.StatusBadRequest, "%v", err)
	}
	return nil
}

func (c *catalog) close() error {
	for _, source := range c.sources {
		source.Close()
	}
	if c.store == nil {
		return nil
	}
	return c.store.Close()
}
